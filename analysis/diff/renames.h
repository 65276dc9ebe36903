/* Which file of one run became which file of another. */
#pragma once

#include "model/coverage.h"

/* For each of `before`'s files, the one of `after` with its path and half of its lines; else the likest of
 * the rest: one with the same contents, with half of its lines (a quarter, if it has its name), with its
 * path, or lacking the texts with its name; else NULL. The caller frees the array. */
const struct covered_file **renames_pair_files(const struct coverage *before, const struct coverage *after);
