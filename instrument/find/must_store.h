/* Follows a value forwards, to learn whether its bits are sure to be stored in a word of the probe variable.
 * If so, they can be recorded where the value is made. */
#pragma once

#include "instrument/ptx/cfg.h"
#include "instrument/ptx/values.h"

struct store_search {
  const struct flow *flow;
  struct transfer *transfers; /* for each statement */
  struct block_visit *visits; /* a few for each block */
  uint32_t search;
  LIST(uint32_t) pending;
};

void store_search_start(const struct ptx_values *values, const struct flow *flow,
                        struct store_search *store_search);
void store_search_free(struct store_search *store_search);

/* Says that this statement stores to that word and no other. */
void store_search_note_store(struct store_search *store_search, size_t statement, uint32_t word);

/* Whether every thread that runs the statement, and returns, stores all the bits of its result in the word.
 */
bool is_surely_stored(struct store_search *store_search, size_t statement, uint32_t word);

/* Whether it is `mov`, `or` or `selp` on integers, and unconditional. */
bool only_moves_bits(const struct ptx_statement *statement);
