/* A growing run of bytes. It starts as {0}. When memory runs out it sets `failed` and ignores later appends,
 * so a writer checks once, at the end. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct buffer {
  char *data; /* ends in a NUL that `size` does not count; NULL until the first append */
  size_t size, capacity;
  bool failed;
};

void buffer_add(struct buffer *buffer, const void *bytes, size_t size);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The encodings that `struct reader` reads back: LEB128, 8 bytes little-endian, and text with its NUL. */
void buffer_add_varint(struct buffer *buffer, uint64_t value);
void buffer_add_u64(struct buffer *buffer, uint64_t value);
void buffer_add_string(struct buffer *buffer, const char *text);

/* The contents as a string, "" if there are none. The buffer still owns it. */
const char *buffer_text(const struct buffer *buffer);
void buffer_truncate(struct buffer *buffer, size_t size);
void buffer_free(struct buffer *buffer);
