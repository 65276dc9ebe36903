/* PTX without probes, from which to learn how many registers a plain build would take. */
#pragma once

#include "instrument/command_line.h"
#include "instrument/ptx_lower.h"

/* For the cicc stage: keeps what the two below need, under the unit's id. */
void baseline_keep(uint64_t id, const struct lowering *lowering, const struct command_line *cicc);

/* These return a file's path, which the caller frees, or NULL. The first is free, and within about three
 * registers. The second is exact, and costs a run of cicc. */
char *baseline_rough(uint64_t id);
char *baseline_exact(uint64_t id);
