/* A text, split into lines. */
#pragma once

#include <stdint.h>

#include "common/span.h"

struct lines {
  struct span *items; /* without line ends or a byte-order mark; they point into the text that was split */
  uint32_t count;
};

/* As the compiler counts: LF, CR LF and a lone CR each end a line. Free the result with lines_free. */
struct lines lines_split(const char *text, size_t size);

/* As git and diff count: only LF ends a line. */
struct lines lines_split_like_diff(const char *text, size_t size);
void lines_free(struct lines *lines);

/* Lines count from 1. One outside the text is empty. */
struct span lines_at(const struct lines *lines, uint32_t line);

/* Of the line that holds this byte of the text. */
uint32_t lines_number_at(const struct lines *lines, const char *at);
