/* Makes a thread publish its bits before it faults its launch, or makes a call that may not return. */
#pragma once

#include "instrument/base/splice.h"
#include "instrument/lower/flush.h"
#include "instrument/ptx/cfg.h"

/* Call it last, since it may add code after the function's return. `failures` has one for each statement.
 * With `in_place` no code moves, as a debugger needs. */
void failure_flushes_add(struct splices *splices, const struct ptx_function *function,
                         const enum failure *failures, bool in_place, const struct flush *flush);
