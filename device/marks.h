/* What the collector's own kernels take, and the ring entries that they write. */
#pragma once

#include <stdint.h>

/* An entry's `who` has 56 bits. A grid id has 0 in the top four, or 15 if it is negative. These have: */
enum mark {
  MARK_REPLAY = 1, /* with a correlation id: a graph launch starts */
  MARK_CALL = 2,   /* with a correlation id: bits that this launch set in a user array, then its end */
  MARK_SHARED = 3, /* with two intervals: such bits that several launches may have set, then their end */
};
enum { MARK_SHIFT = 52, INTERVAL_BITS = 26 };

/* The `bits` of an entry with CUCOV_FENCE_WORD. For MARK_SHARED, see collector/kernels/user_arrays.h. */
enum { FENCE_PLAIN = 1 };
