#include "common/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/signals.h"

void error_set(struct error *error, const char *format, ...) {
  struct error fresh; /* the arguments may point into the old message */
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
  va_end(arguments);
  *error = fresh;
}

/* Inside a user's process stdio's lock may be held, and a pipe that nobody reads must not end it. */
static void write_to_stderr(const char *text, size_t length) {
  struct held_signal held = signal_hold(SIGPIPE);
  sigset_t pending;
  sigpending(&pending);
  bool is_broken = write(STDERR_FILENO, text, length) < 0 && errno == EPIPE;
  signal_release(&held, is_broken && !sigismember(&pending, SIGPIPE));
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
  write_to_stderr(line, length);
}
