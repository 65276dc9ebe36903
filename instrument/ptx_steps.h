/* Writes the PTX that sets a function's bits. */
#pragma once

#include "instrument/ptx_flush.h"
#include "instrument/ptx_plan.h"
#include "instrument/splice.h"

/* With `eager`, each step publishes its bits rather than keep them. */
void steps_add(struct splices *splices, const struct ptx_function *function, const struct plan *plan,
               const struct flush *flush, bool eager);
