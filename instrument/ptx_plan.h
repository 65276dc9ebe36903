/* Decides which bits a function keeps in registers, and where it sets them. Inlining leaves thousands of
 * probes in a kernel, but most run together or imply each other, so one bit stands for a whole set of them.
 */
#pragma once

#include "instrument/ptx_marks.h"

/* Before `statement`: word |= mask, or with a mark, word |= rotate_left(its value & mask, rotation). */
struct step {
  size_t statement;
  const struct mark *mark;
  uint32_t word, mask;
  unsigned rotation;
};

/* If the bit is set, the probe ran. */
struct meaning {
  uint32_t bit, probe;
};

struct plan {
  struct marks marks;
  LIST(struct step) steps;
  LIST(struct meaning) meanings;
  uint32_t word_count;
  bool is_brief; /* so short that the flush's own latency matters */
};

/* With `in_place`, each probe is set just where it stands, as a thread that may stop anywhere needs. Fails if
 * the function is not understood. Free the plan also after a failure. */
bool plan_function(const struct ptx_function *function, uint32_t probe_count, bool in_place,
                   struct plan *plan);
void plan_free(struct plan *plan);
