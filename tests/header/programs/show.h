#pragma once

#include <cucov.h>

/* Prints "LABEL: PROBE..." with what cucov_read sees, or its failure. */
static inline void show(const char *label, enum cucov_side side) {
  unsigned char bits[2048];
  int status = cucov_read(side, bits, sizeof bits);
  printf("%s:", label);
  if (status) printf(" failed with %d", status);
  for (unsigned probe = 0; probe < 8 * sizeof bits; probe++)
    if (bits[probe / 8] >> probe % 8 & 1) printf(" %u", probe);
  printf("\n");
  fflush(stdout);
}
