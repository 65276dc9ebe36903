/* Which body a block takes depends on timing. So both must fuse the same multiplies and adds, or a result
 * would change from one launch to the next. */
#pragma once

#include "instrument/base/splice.h"
#include "instrument/ptx/parse.h"

/* Whether cicc has left the same products to be rounded before they are added. */
bool rounding_is_alike(const struct ptx_function *kernel, const struct ptx_function *twin);

/* Keeps ptxas from fusing across a branch, as it does in a loop that it unrolls, perhaps in one body only. */
void rounding_pin(const struct ptx_function *function, struct splices *splices);
