/* Device code may call a constexpr function on a constant of the host's, because nvcc's front end folds the
 * call. It does not fold one that holds a probe, and then complains of the constant, on the caller's line.
 * So it is the callee that must lose its probes. The same goes for the constructor of a device's variable. */
#pragma once

#include "instrument/unit/unit.h"

/* If `messages` have such an error, leaves out the likeliest functions that still have probes. False if there
 * are none. `attempt` counts from 0, and a late one takes all constexpr functions. */
bool leave_out_folded_calls(struct unit *unit, const char *messages, unsigned attempt);
