/* Follows lines from one version of a text to the next. */
#pragma once

#include "analysis/source/outline.h"

/* Element n is where line n of `old` is in `new`, or 0 if it was deleted or rewritten; element 0 is
 * unused. White space and comments do not count, and blocks may move. No two lines go to the same place. The
 * caller frees the array. */
uint32_t *line_map(const struct blanked_text *old, const struct blanked_text *new);

/* A hash of the line without its white space. */
uint64_t line_key(struct span line);
