/* Finds a unit's probes in a profile, which knows only lines, functions and outcomes. */
#pragma once

#include "instrument/bits/allocate_bits.h"
#include "instrument/unit/unit.h"
#include "store/profile/profile.h"

struct reading {
  const struct profile *profile;
  const struct unit *unit;
  struct map functions; /* the site of the one around each line */
};

struct reading reading_start(const struct profile *profile, const struct unit *unit);
void reading_free(struct reading *reading);

/* For each probe, whether the kernel's first blocks always set it. The caller frees it. */
bool *reading_find_common(const struct reading *reading, const char *kernel, const struct plan *plan,
                          const bool *is_in_callee);
