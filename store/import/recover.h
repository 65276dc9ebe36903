/* Makes rows of the journal of a process that did not end. It may lack CUPTI's records, which tie a call to
 * the grid id in its entries, so this ties them by their positions and order. Where that leaves any doubt,
 * the bits count for their test and for no launch. */
#pragma once

#include "store/shard/remains.h"

struct loose_word {
  uint32_t test; /* SHARD_NO_TEST if it may be of several */
  struct shard_word word;
};

/* It starts as {0}. */
struct recovery {
  LIST(struct shard_launch) launches; /* with no times; their words may repeat, in any order */
  LIST(struct loose_word) loose;
  struct map inexact_tests; /* the keys are those that may have set a loose word */
  struct shard_word *words; /* of the launches */
  bool is_out_of_memory;
};

/* Reorders and changes the journal. */
void recover(struct journal *journal, struct recovery *recovery);
void recovery_free(struct recovery *recovery);
