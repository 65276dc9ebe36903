/* Register caps: each function is held to the step of occupancy that it has in the plain build. */
#pragma once

#include "instrument/fit/baseline.h"
#include "instrument/lower/lower.h"

struct caps {
  const struct targets *targets;
  const struct ptx *ptx;
  const struct resource_usage *plain; /* for each target; the baseline owns them */
  bool has_grid_barrier;
};

/* `needed` is as for baseline_measure. */
bool caps_measure(struct caps *caps, struct baseline *baseline, const bool *needed, struct error *error);

/* Whether a cap can be put on it. */
bool caps_apply_to(const struct caps *caps, const struct ptx_function *function);

/* The most registers that it may take on a target. */
unsigned caps_allowed(const struct caps *caps, const struct ptx_function *function, size_t target);

/* The cap in the PTX of a target's cubin, or with CAPS_FOR_DRIVER the one that suits every GPU. */
#define CAPS_FOR_DRIVER SIZE_MAX
struct cap caps_choose(const struct caps *caps, const struct ptx_function *function, size_t target);

/* Whether the driver's cap could override a limit that is given later, and that a launch needs. */
bool caps_could_lift_a_limit(const struct caps *caps, const struct ptx_function *kernel);
