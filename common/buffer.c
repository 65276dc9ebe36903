#include "common/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool reserve(struct buffer *buffer, size_t extra) {
  if (buffer->failed) return false;
  if (buffer->data && extra < buffer->capacity - buffer->size) return true;
  size_t capacity = (buffer->size + extra) * 2 + 64;
  char *data = extra < SIZE_MAX / 4 ? realloc(buffer->data, capacity) : NULL;
  if (!data) {
    buffer->failed = true;
    return false;
  }
  buffer->data = data;
  buffer->capacity = capacity;
  return true;
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t size) {
  if (!reserve(buffer, size)) return;
  if (size) memcpy(buffer->data + buffer->size, bytes, size);
  buffer->size += size;
  buffer->data[buffer->size] = 0;
}

void buffer_add_text(struct buffer *buffer, const char *text) {
  buffer_add(buffer, text, strlen(text));
}

void buffer_printf(struct buffer *buffer, const char *format, ...) {
  for (size_t needed = 128; reserve(buffer, needed);) {
    size_t room = buffer->capacity - buffer->size;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(buffer->data + buffer->size, room, format, arguments);
    va_end(arguments);
    if (length >= 0 && (size_t)length < room) {
      buffer->size += (size_t)length;
      return;
    }
    buffer->data[buffer->size] = 0;
    buffer->failed = length < 0;
    needed = (size_t)length;
  }
}

void buffer_add_varint(struct buffer *buffer, uint64_t value) {
  unsigned char bytes[10];
  size_t size = 0;
  for (; value >= 0x80; value >>= 7) bytes[size++] = (unsigned char)(value | 0x80);
  bytes[size++] = (unsigned char)value;
  buffer_add(buffer, bytes, size);
}

void buffer_add_u64(struct buffer *buffer, uint64_t value) {
  unsigned char bytes[8];
  for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = (unsigned char)(value >> 8 * i);
  buffer_add(buffer, bytes, sizeof bytes);
}

void buffer_add_string(struct buffer *buffer, const char *text) {
  buffer_add(buffer, text, strlen(text) + 1);
}

const char *buffer_text(const struct buffer *buffer) {
  return buffer->data ? buffer->data : "";
}

void buffer_truncate(struct buffer *buffer, size_t size) {
  if (size >= buffer->size) return;
  buffer->size = size;
  buffer->data[size] = 0;
}

void buffer_free(struct buffer *buffer) {
  free(buffer->data);
  *buffer = (struct buffer){0};
}
