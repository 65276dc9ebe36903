/* What the names in a scanned source suggest of its PTX, so that work need not wait for that or be done
 * twice. A wrong guess costs only time. */
#pragma once

#include "instrument/ptx/parse.h"
#include "instrument/unit/unit.h"

/* For each scanned function, whether it may run in a thread that then asserts or traps. The caller frees
 * them. */
bool *guess_early_functions(const struct unit *unit);

/* For each function of the plain build, whether it is a kernel that will hold probes. The caller frees them.
 */
bool *guess_probed_kernels(const struct unit *unit, const struct ptx *plain);
