/* What the collector's own kernels take, and the ring entries that they write. */
#pragma once

#include <stdint.h>

/* An entry's `who` has 56 bits. A grid id has 0 in the top four, or 15 if it is negative. These have: */
enum mark {
  MARK_REPLAY = 1, /* with a correlation id: a graph launch starts */
  MARK_CALL = 2, /* with a correlation id: bits that this launch set in a program's own array, then its end */
  MARK_SHARED = 3, /* with two turns: such bits that any of several launches may have set, then their end */
};
enum { MARK_SHIFT = 52, TURN_BITS = 26 };

/* The `bits` of an entry with CUCOV_FENCE_WORD. */
enum { FENCE_PLAIN = 1, FENCE_INHERITED = 2 /* the array was not clear when these launches began */ };

/* A program's own array, in one module. */
struct own_copy {
  uint64_t address;
  uint64_t before; /* room for what it held when the present users came */
  uint32_t size, first_word;
  uint32_t bytes_a_word; /* 4 for :bits, 32 for :bytes */
  uint32_t unused;
};

/* In device memory, one for each module. Its `struct own_copy`s follow. */
struct own_state {
  uint32_t lock;
  uint32_t users;  /* launches and copies between their cucov_enter and cucov_leave */
  uint32_t holder; /* the ticket of the only user, for whom the arrays were cleared; or 0 */
  uint32_t first_turn, last_turn;
  uint32_t unused[3];
};

enum own_use {
  USE_ALONE,  /* a launch, for which the arrays are cleared unless they have another user */
  USE_SHARED, /* a launch that must find them as they are */
  USE_VISIT,  /* likewise, but it sets no probes: a copy, or the host */
};

struct own_visit {
  uint64_t channel, state;
  uint32_t copy_count, use, correlation, ticket, turn;
  struct own_copy first_copy; /* saves a trip to memory */
};
