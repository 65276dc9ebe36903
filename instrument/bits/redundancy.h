/* Thins a function's marks down to those that tell something. Inlining leaves thousands of probes in a
 * kernel, and most of them run together or imply each other. */
#pragma once

#include "instrument/find/find_probes.h"

/* At the place, if the guard holds, the probe is set. Probes that no returning thread reaches have the place
 * FLOW_NEVER_RETURNS: they still need a bit, which says that they have code. */
struct required_probe {
  uint32_t probe, place;
  struct guard guard;
  bool is_implied;
};

struct required_probes {
  LIST(struct required_probe) list; /* by place, probe and guard */
};

/* Also takes what is implied out of the value marks. `flow` may be NULL. */
struct required_probes required_probes_find(struct marks *marks, const struct flow *flow);
