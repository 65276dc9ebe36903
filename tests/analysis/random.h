/* Seeded numbers that are the same on every system. */
#pragma once

#include <stdint.h>

static inline uint32_t random_below(uint64_t *seed, uint32_t bound) {
  *seed = *seed * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)(*seed >> 33) % bound;
}
