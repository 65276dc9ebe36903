/* Sets of bits, as lists of words: a launch's vector, or a set of items, whose words all have array 0. */
#pragma once

#include "store/db/sql.h"
#include "store/shard/writer.h"

/* It starts as {0}, and its words may be in any order and repeat. */
typedef shard_words bit_set;

/* Sorts the set, joins words that repeat, and gives its hash. */
uint64_t bit_set_normalise(bit_set *set);

void item_set_add(struct database *database, bit_set *set, int64_t item);

/* The id of the stored set of items that equals this one. */
int64_t item_set_id(struct database *database, bit_set *set);

/* Credits a test with more items of one file: sides[SIDE_DEVICE] and sides[SIDE_HOST], which it frees. */
void item_sets_credit(struct database *database, int64_t run, int64_t file, int64_t test, bit_set sides[2]);
