#include "store/write/file_names.h"

#include <string.h>

#include "common/scoped.h"
#include "store/runs/file_versions.h"
#include "store/write/rollups.h"
#include "store/write/units.h"

int64_t file_names_unit(struct database *database, int64_t run, int64_t array) {
  SCOPED(buffer_free) struct buffer stored = {0}, renamed = {0};
  for (sqlite3_stmt *row = sql_rows(database, "alias_notes", run, array); sql_next(database, row);)
    buffer_add(&stored, sqlite3_column_blob(row, 0), (size_t)sqlite3_column_bytes(row, 0));
  struct notes notes;
  struct error unreadable;
  if (!stored.size ||
      !notes_decode(&(struct notes_blob){stored.data, .size = stored.size}, &notes, &unreadable))
    return array;
  for (struct notes_file *file = notes.files; file < notes.files + notes.file_count; file++)
    file->path += sql_number(database, "alias_prefix_size", run, file->path, file->hash);
  notes_encode(&notes, &renamed);
  if (sql_need(database, renamed.failed ? NULL : renamed.data))
    array = unit_id(database, &(struct notes_blob){renamed.data, renamed.size, notes.id}, &unreadable);
  notes_free(&notes);
  return array;
}

/* The rows are (array, word, bits). Probes have the same numbers in both units. */
static bit_set words_moved(struct database *database, sqlite3_stmt *row, int64_t from, int64_t to) {
  bit_set words = {0};
  while (sql_next(database, row))
    SQL_LIST_ADD(database, &words,
                 (struct shard_word){(uint32_t)(sql_integer(row, 0) == from ? to : sql_integer(row, 0)),
                                     (uint32_t)sql_integer(row, 1), (uint32_t)sql_integer(row, 2)});
  return words;
}

static void move_unit(struct database *database, int64_t run, int64_t from) {
  struct rollups rollups = {database, .run = run};
  int64_t to = file_names_unit(database, run, from);
  if (to == from) return sql_fail(database, "cannot read the notes of a unit in %s", database->path);
  for (sqlite3_stmt *row = sql_rows(database, "alias_take_array", run, from); sql_next(database, row);)
    rollups_add_array(&rollups,
                      &(struct run_array){to, sql_integer(row, 0), sql_integer(row, 1),
                                          .may_take_back = sql_integer(row, 1), .root = sql_text(row, 2),
                                          .seen_ns = sql_integer(row, 3)});
  rollups.has_new_doubts = sql_number(database, "alias_move_doubts", run, from, to);
  bit_set words = words_moved(database, sql_rows(database, "alias_take_words", run, from), from, to);
  rollups_add_bits(&rollups, 0, &words);
  free(words.items);

  sql_script(database, "alias_vectors_begin");
  id_list vectors = sql_ids(database, sql_rows(database, "alias_vectors", run, from));
  EACH(vector, &vectors) {
    words = words_moved(database, sql_rows(database, "vector_words", *vector), from, to);
    sql_do(database, "alias_vector_add", run, *vector, rollups_vector_id(&rollups, &words));
    free(words.items);
  }
  free(vectors.items);
  sql_script(database, "alias_vectors_move");
  rollups_end(&rollups);
}

static void move_file(struct database *database, int64_t run, int64_t from) {
  int64_t to = sql_number(database, "alias_target", run, from);
  bit_set sides[2] = {0};
  for (sqlite3_stmt *row = sql_rows(database, "alias_take_tests", run, from); sql_next(database, row);) {
    for (int side = 0; side < 2; side++)
      for (sqlite3_stmt *item = sql_rows(database, "alias_items", sql_integer(row, side), to);
           sql_next(database, item);)
        item_set_add(database, &sides[side], sql_integer(item, 0));
    item_sets_credit(database, run, to, sql_integer(row, 2), sides);
  }
  sql_do(database, "alias_drop_states", run, from);
  sql_do(database, "alias_drop_file", run, from);
}

void file_names_unify(struct database *database, int64_t run) {
  id_list files = sql_ids(database, sql_rows(database, "alias_files", run));
  if (!files.count) return;
  id_list units = sql_ids(database, sql_rows(database, "alias_units", run));
  EACH(unit, &units) move_unit(database, run, *unit);
  EACH(file, &files) move_file(database, run, *file);
  file_versions_choose_newest(database, run);
  free(units.items);
  free(files.items);
}
