#include "common/must.h"

#include <stdarg.h>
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

char *must_printf(const char *format, ...) {
  char *text = NULL;
  va_list arguments;
  va_start(arguments, format);
  int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  return must(length < 0 ? NULL : text);
}
