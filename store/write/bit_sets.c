#include "store/write/bit_sets.h"

#include "common/hash.h"

uint64_t bit_set_normalise(bit_set *set) {
  return hash_bytes(set->items, words_tidy(set) * sizeof *set->items);
}

/* Items mostly come in order, and joining them here spares the sort. */
static void add_word(struct database *database, bit_set *set, uint32_t word, uint32_t bits) {
  if (set->count && set->items[set->count - 1].word == word)
    set->items[set->count - 1].bits |= bits;
  else
    SQL_LIST_ADD(database, set, (struct shard_word){0, word, bits});
}

void item_set_add(struct database *database, bit_set *set, int64_t item) {
  add_word(database, set, (uint32_t)(item / 32), 1U << (item & 31));
}

int64_t item_set_id(struct database *database, bit_set *set) {
  uint64_t hash = bit_set_normalise(set);
  int64_t id = sql_number(database, "item_set_find", hash);
  if (id) return id;
  id = sql_insert(database, "item_set_add", hash);
  EACH(word, set) sql_do(database, "item_word_add", id, word->word, word->bits);
  return id;
}

void item_sets_credit(struct database *database, int64_t run, int64_t file, int64_t test, bit_set sides[2]) {
  int64_t before[2] = {0}, after[2] = {0};
  for (sqlite3_stmt *row = sql_rows(database, "test_file_find", run, file, test); sql_next(database, row);)
    for (int side = 0; side < 2; side++) before[side] = sql_integer(row, side);
  for (int side = 0; side < 2; side++) {
    for (sqlite3_stmt *row = sql_rows(database, "item_set_words", before[side]); sql_next(database, row);)
      add_word(database, &sides[side], (uint32_t)sql_integer(row, 0), (uint32_t)sql_integer(row, 1));
    if (sides[side].count) after[side] = item_set_id(database, &sides[side]);
  }
  if (after[0] != before[0] || after[1] != before[1]) {
    EACH(word, &sides[1]) add_word(database, &sides[0], word->word, word->bits);
    int64_t either = after[0] && after[1] ? item_set_id(database, &sides[0]) : after[0] + after[1];
    sql_do(database, "test_file_set", run, file, test, after[0], after[1], either);
  }
  for (int side = 0; side < 2; side++) {
    free(sides[side].items);
    sides[side] = (bit_set){0};
  }
}
