#include "common/must.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/error.h"

void out_of_memory(void) {
  complain("out of memory");
  exit(2);
}

void *must(void *allocated) {
  if (!allocated) out_of_memory();
  return allocated;
}

void *must_calloc(size_t count, size_t size) {
  return must(calloc(count ? count : 1, size));
}

char *must_strdup(const char *text) {
  return must(strdup(text));
}

char *must_strndup(const char *text, size_t size) {
  return must(strndup(text, size));
}

char *must_vprintf(const char *format, va_list arguments) {
  char *text;
  return must(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *must_printf(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = must_vprintf(format, arguments);
  va_end(arguments);
  return text;
}

const char *must_text(const struct buffer *buffer) {
  if (buffer->failed) out_of_memory();
  return buffer_text(buffer);
}
