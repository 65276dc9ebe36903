/* Sets of items, each stored once. In memory a set is a buffer of `struct item_word`. */
#pragma once

#include "store/db/rows.h"

struct item_word {
  uint32_t word, bits;
};

/* These add to a set, in any order and with repeats. */
void item_set_add(struct database *database, struct buffer *set, int64_t item);
void item_set_add_stored(struct database *database, struct buffer *set, int64_t stored);

/* Sorts the set, and gives the id of the stored one that equals it. */
int64_t item_set_id(struct database *database, struct buffer *set);

/* Credits a test with more items of one file: sides[SIDE_DEVICE] and sides[SIDE_HOST], which it empties. */
void item_sets_credit(struct database *database, int64_t run, int64_t file, int64_t test,
                      struct buffer sides[2]);
