/* Decides which bits a function keeps in registers, and where it sets them. One bit stands for a whole set of
 * probes that are set together. */
#pragma once

#include "instrument/find/find_probes.h"

enum { STEP_MAX_GUARDS = 12 };

#define STEP_STAYS UINT32_MAX

enum step_position {
  BEFORE_STATEMENT,
  AFTER_STATEMENT,
  IF_BRANCH_IS_TAKEN,
  ON_DETOUR, /* the same, but for a way out of a loop: the branch goes to the step, and on from there */
};

/* If any guard holds, or there is none: word |= mask, or word ^= mask. With a mark:
 * word |= rotate_left(its value & mask, rotation). */
struct step {
  size_t statement;
  enum step_position position;
  uint32_t word, mask;
  uint32_t otherwise, choice; /* if the first is not 0, it is the mask for when that literal is false */
  uint32_t place;             /* the block that it stands for, or STEP_STAYS if it must not be merged */
  bool flips;
  unsigned guard_count;
  struct guard guards[STEP_MAX_GUARDS];
  const struct value_mark *mark;
  unsigned rotation;
  size_t sequence;
};

/* If the bit is set, the probe ran. */
struct bit_mapping {
  uint32_t bit, probe;
};

struct plan {
  struct marks marks;
  LIST(struct step) steps; /* in the order of the text */
  LIST(struct bit_mapping) mappings;
  LIST(uint32_t) early_probes;  /* those that a thread may publish without returning, perhaps repeated */
  const enum failure *failures; /* those before which it publishes, for each statement; or NULL */
  uint32_t word_count;
  LIST(uint32_t) gate_bits; /* with two bodies, for each word: those that its gate waits for */
  size_t cost;              /* roughly, in instructions for each thread */
  bool is_brief;            /* so short that the flush's own latency matters */
};

struct plan_options {
  uint32_t probe_count;
  const enum failure *failures;
  bool in_place;       /* each probe is set just where it stands, as a thread that may stop anywhere needs */
  const bool *awaited; /* with two bodies, for each probe: whether the gate waits for it. Else NULL. */
  size_t light_start;  /* the light body's first statement */
};

/* Fails if the function is not understood. Free the plan also after a failure. */
bool plan_function(const struct ptx_function *function, struct plan_options options, struct plan *plan);
void plan_free(struct plan *plan);
