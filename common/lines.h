/* Source text, split into lines. */
#pragma once

#include <stdint.h>

#include "common/span.h"

struct source {
  struct span *lines; /* without line ends or a byte-order mark; they point into the text that was split */
  uint32_t count;
};

/* Free the result with source_free. */
struct source source_split(const char *text, size_t size);
void source_free(struct source *source);

/* Lines count from 1. One outside the text is empty. */
struct span source_line(const struct source *source, uint32_t line);
