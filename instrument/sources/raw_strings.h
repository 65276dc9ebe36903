/* Clang's preprocessor does not count the line ends in a raw string, and so writes them again after it. */
#pragma once

#include "common/buffer.h"

/* Takes those out of a text that Clang preprocessed, so that the lines after them have their numbers. */
void drop_repeated_line_ends(struct buffer *text);
