/* The files in device/ hold the text that goes into users' code, in pieces that each start with a line
 * "//: name". A piece may use another as "${>name}", and a value as "${name}". */
#pragma once

#include "common/buffer.h"

/* Bytes between the words of the variable that device probes set while cicc runs. */
enum { PROBE_VARIABLE_STRIDE = 64 };

struct snippet_value {
  const char *name;
  const char *text; /* if NULL, `number` is meant */
  uint64_t number;
};

/* Appends a piece without its comments. `values` ends with {0}. */
void snippet_add(struct buffer *out, const char *file, const char *name, const struct snippet_value *values);
