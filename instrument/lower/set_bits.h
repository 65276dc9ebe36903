/* Writes the PTX that sets a function's bits. */
#pragma once

#include "instrument/base/splice.h"
#include "instrument/bits/allocate_bits.h"
#include "instrument/lower/flush.h"

/* With `eager`, each step publishes its bits rather than keep them. */
void steps_add(struct splices *splices, const struct ptx_function *function, const struct plan *plan,
               const struct flush *flush, bool eager);
