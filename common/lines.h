/* Source text, split into lines. */
#pragma once

#include <stdint.h>

#include "common/span.h"

struct lines {
  struct span *items; /* without line ends or a byte-order mark; they point into the text that was split */
  uint32_t count;
};

/* Free the result with lines_free. */
struct lines lines_split(const char *text, size_t size);
void lines_free(struct lines *lines);

/* Lines count from 1. One outside the text is empty. */
struct span lines_at(const struct lines *lines, uint32_t line);
