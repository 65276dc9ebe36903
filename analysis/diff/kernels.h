/* The kernels that are no longer launched, or are launched at last. */
#pragma once

#include "analysis/diff/diff.h"

/* The diff must have its renames. */
void diff_kernels(struct diff *diff);

/* The kernel of the base run that such a change is about. */
const struct compiled_kernel *diff_base_kernel(const struct diff *diff, const struct change *change);
