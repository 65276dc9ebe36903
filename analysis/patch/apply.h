/* Makes one side of a patched file from the other. */
#pragma once

#include "analysis/patch/parse.h"

/* Appends what `text` is on the other side. False if the patch does not fit it on the side `from`. A patch
 * does not keep line ends, so new lines end like the text's first. */
bool patch_apply(const struct patch_file *file, enum patch_side from, struct span text, struct buffer *other);
