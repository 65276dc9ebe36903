/* The store does not print. A long piece of work tells its caller how it goes. */
#pragma once

#include <stdint.h>

struct observer {
  /* A `total` of 0 ends the display, as before a warning. */
  void (*progress)(const char *what, uint64_t done, uint64_t total);
  void (*warn)(const char *format, ...) __attribute__((format(printf, 1, 2)));
};
