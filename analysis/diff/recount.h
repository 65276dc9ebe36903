/* Comparing runs that two releases of cucov built. They count different things, so only what a change in the
 * rules cannot explain is a change in coverage. */
#pragma once

#include "analysis/diff/diff.h"

/* Does nothing if both runs follow the same rules. */
void drop_recounted_changes(struct diff *diff);
