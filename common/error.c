#include "common/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void error_set(struct error *error, const char *format, ...) {
  struct error fresh; /* the arguments may point into the old message */
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
  va_end(arguments);
  *error = fresh;
}

void complain(const char *format, ...) {
  char line[4096] = "cucov: ";
  size_t length = strlen(line);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line + length, sizeof line - length - 1, format, arguments);
  va_end(arguments);
  length = strlen(line);
  line[length++] = '\n';
  /* Not stdio: inside a user's process its lock may be held, and there is nowhere to report a failure. */
  ssize_t written = write(STDERR_FILENO, line, length);
  (void)written;
}
