/* Saves instructions among a function's steps. The two outcomes of a decision become one select, and a step
 * that runs just if one of two others does gives its bits to both. */
#pragma once

#include "instrument/bits/allocate_bits.h"

/* It leaves them in no order. */
void steps_merge(struct plan *plan, const struct flow *flow);
