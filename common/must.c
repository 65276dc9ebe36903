#include "common/must.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/error.h"

void *must(void *allocated) {
  if (allocated) return allocated;
  complain("out of memory");
  exit(2);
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

char *must_printf(const char *format, ...) {
  char *text = NULL;
  va_list arguments;
  va_start(arguments, format);
  int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  return must(length < 0 ? NULL : text);
}

void *must_have_room(void *items, size_t count, size_t *capacity, size_t item_size) {
  if (items && count < *capacity) return items;
  *capacity = count * 2 + 8;
  return must(reallocarray(items, *capacity, item_size));
}
