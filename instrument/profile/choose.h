/* Chooses the kernels that get a light body, and the probes that it lacks. Any choice gives the same results.
 */
#pragma once

#include "instrument/fit/fit.h"
#include "instrument/unit/unit.h"
#include "store/profile/profile.h"

struct choice {
  size_t function_count;
  bool *is_chosen;  /* for each function */
  bool **awaited;   /* for each chosen one and each probe: whether its gate waits for that */
  bool *is_dropped; /* for each probe: whether the second compile lacks it. Every gate waits for those. */
};

/* False if no kernel would gain. Free it either way. */
bool choice_make(const struct profile *profile, const struct unit *unit, const struct fit *fit,
                 struct choice *choice);
void choice_free(struct choice *choice);
