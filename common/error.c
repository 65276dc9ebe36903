#include "common/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/printable.h"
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
  struct held_signal too_large = signal_hold(SIGXFSZ), held = signal_hold(SIGPIPE);
  sigset_t pending;
  sigpending(&pending);
  int cause = write(STDERR_FILENO, text, length) < 0 ? errno : 0;
  signal_release(&held, cause == EPIPE && !sigismember(&pending, SIGPIPE));
  signal_release(&too_large, cause == EFBIG && !sigismember(&pending, SIGXFSZ));
}

void complain(const char *format, ...) {
  char message[4096], line[sizeof message] = "cucov: ";
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  char *end = line + strlen(line);
  for (const char *at = message; *at && end + sizeof(struct spelled_byte) < line + sizeof line;) {
    int32_t code;
    size_t size = printable_size(at, &code);
    end = size ? mempcpy(end, at, size) : stpcpy(end, printable_spelling(*at).text);
    at += size ? size : 1;
  }
  *end++ = '\n';
  write_to_stderr(line, (size_t)(end - line));
}
