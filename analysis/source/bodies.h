/* Finds the function bodies in a C, C++ or CUDA text that no compiler has read for us. In doubt, braces that
 * hold a statement are a body. */
#pragma once

#include <stdint.h>

#include "common/must.h"

/* From the function's name to its closing brace, with all that it holds. */
struct body {
  uint32_t line, last_line;
  uint64_t hash; /* of its tokens, so not of comments and layout */
  bool is_device_only;
  size_t start, end; /* offsets in the text */
};

typedef LIST(struct body) body_list;

/* Gives up to `most`, in order. The caller frees `items`. */
body_list bodies_find(const char *text, size_t size, size_t most);
