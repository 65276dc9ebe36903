/* The part of a merge that is a union: arrays, and what the run and its tests covered. */
#include "store/db/intern.h"
#include "store/merge/run.h"
#include "store/write/units.h"

int64_t merge_remember(struct merge *merge, struct map *map, int64_t from_id, int64_t to_id) {
  sql_need(merge->to, map_set(map, from_id, to_id));
  return to_id;
}

struct shard_word merge_word(struct merge *merge, sqlite3_stmt *row) {
  return (struct shard_word){(uint32_t)map_get(&merge->arrays, sql_integer(row, 0)),
                             (uint32_t)sql_integer(row, 1), (uint32_t)sql_integer(row, 2)};
}

static int64_t array_of_row(struct merge *merge, sqlite3_stmt *row) {
  const void *notes = sqlite3_column_blob(row, 3);
  if (!notes) return array_id(merge->to, sql_text(row, 1), (enum side)sql_integer(row, 2));
  struct notes_blob blob;
  struct error unreadable = {"its notes are damaged"};
  size_t offset = 0;
  bool is_whole = notes_find(notes, (size_t)sqlite3_column_bytes(row, 3), &offset, &blob);
  int64_t array = is_whole ? unit_id(merge->to, &blob, &unreadable) : 0;
  if (!array)
    sql_fail(merge->to, "cannot merge %s of %s: %s", sql_text(row, 1), merge->from->path, unreadable.message);
  return array;
}

/* A process that was running at an earlier merge may since have taken back that it measured the array. */
static int64_t voucher_of(struct merge *merge, int64_t array, int64_t vouched_by) {
  if (vouched_by) return vouched_by == NO_PROCESS ? vouched_by : map_get(&merge->processes, vouched_by);
  int64_t earlier = sql_number(merge->to, "merge_array_voucher", merge->rollups.run, array);
  return map_get(&merge->own_processes, earlier) ? earlier : 0;
}

static void merge_arrays(struct merge *merge) {
  struct database *from = merge->from;
  for (sqlite3_stmt *row = sql_rows(from, "merge_arrays", merge->from_run); sql_next(from, row);) {
    int64_t array = merge_remember(merge, &merge->arrays, sql_integer(row, 0), array_of_row(merge, row));
    rollups_add_array(&merge->rollups,
                      &(struct run_array){.array = array,
                                          .cause = cause_id(merge->to, sql_text(row, 4)),
                                          .process = voucher_of(merge, array, sql_integer(row, 5)),
                                          .may_take_back = sql_integer(row, 5),
                                          .listed_probes = sql_integer(row, 6),
                                          .root = sql_text(row, 7),
                                          .seen_ns = sql_integer(row, 8)});
  }
  for (sqlite3_stmt *row = sql_rows(from, "merge_probe_names", merge->from_run); sql_next(from, row);)
    rollups_name_probe(&merge->rollups, map_get(&merge->arrays, sql_integer(row, 0)), sql_integer(row, 1),
                       sql_text(row, 2));
}

static int64_t item_of(struct merge *merge, int64_t file, int64_t item) {
  int64_t id = map_get(&merge->items, item);
  if (id) return id;
  for (sqlite3_stmt *row = sql_rows(merge->from, "merge_item", item); sql_next(merge->from, row);)
    id = sql_number(merge->to, "item_find", file, sql_integer(row, 0), sql_integer(row, 1),
                    sql_integer(row, 2), sql_integer(row, 3));
  return merge_remember(merge, &merge->items, item, id);
}

static void merge_tests_of_file(struct merge *merge, int64_t from_file, int64_t file) {
  struct database *from = merge->from;
  bit_set sides[2] = {0};
  for (sqlite3_stmt *row = sql_rows(from, "merge_test_files", merge->from_run, from_file);
       sql_next(from, row);) {
    for (int side = 0; side < 2; side++)
      for (sqlite3_stmt *item = sql_rows(from, "merge_set_items", sql_integer(row, side));
           sql_next(from, item);)
        item_set_add(merge->to, &sides[side], item_of(merge, file, sql_integer(item, 0)));
    item_sets_credit(merge->to, merge->rollups.run, file, map_get(&merge->tests, sql_integer(row, 2)), sides);
  }
}

void merge_coverage(struct merge *merge) {
  struct database *from = merge->from;
  merge_arrays(merge);
  for (sqlite3_stmt *row = sql_rows(from, "merge_tests", merge->from_run); sql_next(from, row);)
    sql_do(merge->to, "run_test_add", merge->rollups.run, map_get(&merge->tests, sql_integer(row, 0)),
           sql_integer(row, 1));
  for (sqlite3_stmt *row = sql_rows(from, "merge_nestings", merge->from_run); sql_next(from, row);)
    sql_do(merge->to, "test_nesting_add", merge->rollups.run, map_get(&merge->tests, sql_integer(row, 0)),
           map_get(&merge->tests, sql_integer(row, 1)), sql_integer(row, 2));
  for (sqlite3_stmt *row = sql_rows(from, "merge_ctest_tests", merge->from_run); sql_next(from, row);)
    sql_do(merge->to, "ctest_test_add", merge->rollups.run, map_get(&merge->tests, sql_integer(row, 0)));
  for (sqlite3_stmt *row = sql_rows(from, "merge_programs", merge->from_run); sql_next(from, row);) {
    const char *parts = sql_text(row, 0);
    sql_do(merge->to, "test_program_add", merge->rollups.run, map_get(&merge->tests, sql_integer(row, 1)),
           program_id(merge->to, parts, (size_t)sqlite3_column_bytes(row, 0)));
  }
  sql_do(merge->to, "run_tests_settle", merge->rollups.run);
  for (sqlite3_stmt *row = sql_rows(from, "merge_words", merge->from_run); sql_next(from, row);) {
    struct shard_word word = merge_word(merge, row);
    rollups_add_bits(&merge->rollups, map_get(&merge->tests, sql_integer(row, 3)),
                     &(bit_set){&word, .count = 1});
  }
  for (sqlite3_stmt *row = sql_rows(from, "merge_files", merge->from_run); sql_next(from, row);)
    merge_tests_of_file(merge, sql_integer(row, 0),
                        file_id(merge->to, sql_text(row, 1), sql_integer(row, 2)));
}
