/* The user arrays that CUCOV_ARRAY names, and what to say when they are not as named. */
#pragma once

#include "collector/arrays/arrays.h"
#include "collector/base/words.h"

enum { MAX_USER_PROBES = 1 << 24 };

/* These fields never change, and need no lock. */
struct user_name {
  const char *name;
  enum probe_form form;
  bool is_isolated; /* kernels only set bits in it, so the collector may clear it around a launch */
};

void user_names_start(const char *list);
bool user_names_exist(void); /* needs no lock */

/* The name that a variable's symbol answers to, or NULL. A near miss is remembered. */
const struct user_name *user_names_match(const char *symbol);

/* Notes a copy of the array, in a module or the host. NULL, with a problem recorded, if it is too large. */
struct array *user_name_found(const struct user_name *name, enum side side, size_t size);

/* Notes the host's stand-in for a device array, whose module may never load. `size` is 0 if unknown. */
void user_name_shadowed(const struct user_name *name, size_t size);

/* What was not seen set in the device's arrays without :isolate is unmeasured. */
void user_names_give_up(const char *cause);

/* Reports the names that nothing answered to. */
void user_names_finish(void);
