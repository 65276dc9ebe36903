#include "store/write/item_sets.h"

#include "common/hash.h"

static void add_word(struct database *database, struct buffer *set, uint32_t word, uint32_t bits) {
  size_t count = ROW_COUNT(struct item_word, set);
  if (count && ROWS(struct item_word, set)[count - 1].word == word)
    ROWS(struct item_word, set)[count - 1].bits |= bits;
  else
    ROW_ADD(database, set, struct item_word, word, bits);
}

void item_set_add(struct database *database, struct buffer *set, int64_t item) {
  add_word(database, set, (uint32_t)(item / 32), 1U << (item & 31));
}

void item_set_add_stored(struct database *database, struct buffer *set, int64_t stored) {
  if (!stored) return;
  for (sqlite3_stmt *row = sql_rows(database, "item_set_words", stored); sql_next(database, row);)
    add_word(database, set, (uint32_t)sql_integer(row, 0), (uint32_t)sql_integer(row, 1));
}

static int by_word(const void *a, const void *b) {
  return ORDER(((const struct item_word *)a)->word, ((const struct item_word *)b)->word);
}

static void normalise(struct buffer *set) {
  ROWS_SORT(struct item_word, set, by_word);
  struct item_word *words = ROWS(struct item_word, set);
  size_t kept = 0;
  for (size_t i = 0; i < ROW_COUNT(struct item_word, set); i++) {
    if (kept && words[kept - 1].word == words[i].word)
      words[kept - 1].bits |= words[i].bits;
    else
      words[kept++] = words[i];
  }
  buffer_truncate(set, kept * sizeof *words);
}

int64_t item_set_id(struct database *database, struct buffer *set) {
  normalise(set);
  uint64_t hash = hash_bytes(set->data, set->size);
  int64_t id = sql_number(database, "item_set_find", hash);
  if (id) return id;
  sql_do(database, "item_set_add", hash);
  id = sqlite3_last_insert_rowid(database->connection);
  const struct item_word *words = ROWS(struct item_word, set);
  for (size_t i = 0; i < ROW_COUNT(struct item_word, set); i++)
    sql_do(database, "item_word_add", id, words[i].word, words[i].bits);
  return id;
}

void item_sets_credit(struct database *database, int64_t run, int64_t file, int64_t test,
                      struct buffer sides[2]) {
  int64_t before[2] = {0};
  int64_t after[2] = {0};
  for (sqlite3_stmt *row = sql_rows(database, "test_file_find", run, file, test); sql_next(database, row);)
    for (int side = 0; side < 2; side++) before[side] = sql_integer(row, side);
  for (int side = 0; side < 2; side++) {
    item_set_add_stored(database, &sides[side], before[side]);
    if (sides[side].size) after[side] = item_set_id(database, &sides[side]);
  }
  if (after[0] != before[0] || after[1] != before[1]) {
    rows_add(database, &sides[0], sides[1].data, sides[1].size);
    int64_t either = after[0] && after[1] ? item_set_id(database, &sides[0]) : after[0] + after[1];
    sql_do(database, "test_file_set", run, file, test, after[0], after[1], either);
  }
  for (int side = 0; side < 2; side++) buffer_truncate(&sides[side], 0);
}
