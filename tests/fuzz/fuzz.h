/* What the libFuzzer targets share. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/must.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Unlike assert, it stays in every build. */
#define REQUIRE(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition), abort()))

/* A copy that ends in a NUL, with nothing readable after it. The caller frees it. */
static inline char *copy_as_text(const uint8_t *data, size_t size) {
  return memcpy(must_calloc(size + 1, 1), data, size);
}

/* Reads each byte, so that the sanitizer checks the range. */
static inline void touch(const void *bytes, size_t size) {
  for (size_t i = 0; i < size; i++) (void)((const volatile char *)bytes)[i];
}

static inline void touch_text(const char *text) {
  touch(text, strlen(text));
}
