/* Takes apart the values that probes store. The optimiser builds them from selects and ORs, and carries them
 * round loops, which costs several instructions a decision. Here they become bits under guards again, each at
 * the place where it arises. Nothing is changed: ptxas removes the computation once nobody uses it. */
#pragma once

#include "instrument/find/must_store.h"
#include "instrument/ptx/predicates.h"

/* If the guard holds, these bits; or else, with no guard, whatever the register `source` holds. */
struct term {
  struct guard guard;
  uint32_t bits;
  struct span source;
  size_t statement; /* where it counts */
  bool is_result;   /* `source` is what that statement sets */
};

struct terms {
  const struct ptx_values *values;
  const struct flow *flow;
  struct store_search store_search;
  struct expansion *expansions; /* for each register */
  uint32_t word;
  unsigned depth;
  LIST(size_t) pending;    /* definitions of carriers, yet to be taken apart */
  LIST(struct term) parts; /* of the expansions */
  LIST(struct term) found;
};

void terms_start(const struct ptx_values *values, const struct flow *flow, struct terms *terms);
void terms_free(struct terms *terms);

/* Replaces `found` with terms that stand for storing `value` to the word at that statement, given those found
 * for the word before. Note all stores in `store_search` first, and go word by word. */
void terms_of_store(struct terms *terms, size_t statement, uint32_t word, struct span value);
