/* Errors are values: a function that can fail returns false and fills in the caller's `struct error`. */
#pragma once

#include <stdbool.h>

struct error {
  char message[1024]; /* names the cause and the way out; has no "cucov: " prefix and no newline */
};

void error_set(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Sets the message and is false, for `return failure(error, "...")`. A macro, so that analysers see the
 * value. */
#define failure(error, ...) (error_set(error, __VA_ARGS__), false)

/* Prints "cucov: MESSAGE" on standard error, in one write. */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
