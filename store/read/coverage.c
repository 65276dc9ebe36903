#include "store/read/coverage.h"

#include <stdlib.h>
#include <string.h>

#include "common/map.h"
#include "common/scoped.h"
#include "store/runs/source_text.h"

/* As in item_state; see schema/upgrade_to_2.sql. */
enum stored_state { STORED_COVERED, STORED_MISSED, STORED_UNMEASURED, STORED_NOT_IN_UNIT };

struct item_reader {
  struct database *database;
  struct coverage *coverage;
  const struct coverage *lender;
  struct map file_indexes;
  struct map causes;      /* texts, by id */
  sqlite3_stmt *item_row; /* on the item that was read last */
  uint32_t item_row_id;
};

static const struct item absent_item = {.text = "", .on = {{.state = STATE_ABSENT}, {.state = STATE_ABSENT}}};

static const char *keep(struct coverage *coverage, sqlite3_stmt *row, int column) {
  return allocations_keep_text(&coverage->owned, sql_text(row, column));
}

static void read_problems(struct database *database, int64_t id, struct coverage *coverage) {
  for (sqlite3_stmt *row = sql_rows(database, "read_problems", id); sql_next(database, row);)
    LIST_ADD(&coverage->problems,
             (struct problem){keep(coverage, row, 0), keep(coverage, row, 1), sql_integer(row, 2)});
  if (database->lacks_results)
    LIST_ADD(&coverage->problems,
             (struct problem){"not-taken-in", "results wait beside the database, and could not be taken in",
                              true});
  if (id != database->default_run) return;
  for (sqlite3_stmt *row = sql_rows(database, "read_later_failure", id); sql_next(database, row);)
    LIST_ADD(&coverage->problems, (struct problem){"not-the-latest", keep(coverage, row, 0), true});
}

static void read_outline(struct database *database, int64_t id, struct coverage *coverage) {
  struct run *run = &coverage->run;
  *run = (struct run){id, "", "", "", "", .dirty = false};
  for (sqlite3_stmt *row = sql_rows(database, "read_run", id); sql_next(database, row);)
    *run = (struct run){id,
                        keep(coverage, row, 0),
                        keep(coverage, row, 1),
                        keep(coverage, row, 2),
                        keep(coverage, row, 3),
                        .dirty = sql_integer(row, 4) > 0,
                        .has_ended_well = sql_integer(row, 5)};
  for (sqlite3_stmt *row = sql_rows(database, "read_labels", id); sql_next(database, row);)
    LIST_ADD(&run->labels, (struct label){keep(coverage, row, 0), keep(coverage, row, 1)});
  read_problems(database, id, coverage);
  for (sqlite3_stmt *row = sql_rows(database, "read_plain_units", id); sql_next(database, row);)
    LIST_ADD(&coverage->plain_units,
             (struct plain_unit){keep(coverage, row, 0), keep(coverage, row, 2), sql_integer(row, 1) & 1});
  for (sqlite3_stmt *row = sql_rows(database, "read_build_excludes", id); sql_next(database, row);)
    LIST_ADD(&coverage->build_excludes, keep(coverage, row, 0));
  for (sqlite3_stmt *row = sql_rows(database, "read_some_notes", id); sql_next(database, row);) {
    const void *notes = sqlite3_column_blob(row, 0);
    coverage->rules =
        notes_version(&(struct notes_blob){notes, .size = (size_t)sqlite3_column_bytes(row, 0)});
  }
  coverage->lowest_level = (enum level)sql_number(database, "read_lowest_level", id);
  for (sqlite3_stmt *row = sql_rows(database, "read_files", id); sql_next(database, row);)
    LIST_ADD(
        &coverage->files,
        (struct covered_file){keep(coverage, row, 0), keep(coverage, row, 1), (uint64_t)sql_integer(row, 2),
                              .has_older_versions = sql_integer(row, 3), .id = sql_integer(row, 4)});
}

void coverage_read_text(struct database *database, struct coverage *coverage, struct covered_file *file) {
  for (sqlite3_stmt *row = sql_rows(database, "read_source", (int64_t)file->hash); sql_next(database, row);) {
    const void *bytes = sqlite3_column_blob(row, 0);
    file->text_size = (size_t)sqlite3_column_bytes(row, 0);
    char *text = allocations_keep(&coverage->owned, must_calloc(file->text_size + 1, 1));
    if (bytes) memcpy(text, bytes, file->text_size);
    file->text = text;
  }
}

#define ORDER_BY(field) \
  if (a->field != b->field) return a->field < b->field ? -1 : 1

static int in_source_order(const void *left, const void *right) {
  const struct item *a = left, *b = right;
  ORDER_BY(file);
  ORDER_BY(line);
  ORDER_BY(kind);
  ORDER_BY(position);
  if (a->kind == ITEM_FUNCTION) return strcmp(a->text, b->text);
  ORDER_BY(decision);
  ORDER_BY(outcome);
  return 0;
}

static struct result result_of(enum stored_state state, const char *cause) {
  if (!strcmp(cause, NOTES_COMPILE_TIME)) return (struct result){STATE_ABSENT, .cause = cause};
  if (*cause) return (struct result){STATE_UNMEASURED, .is_doubted = state == STORED_MISSED, .cause = cause};
  return (struct result){state == STORED_COVERED ? STATE_COVERED : STATE_MISSED,
                         .no_code = state == STORED_NOT_IN_UNIT};
}

struct result coverage_result_of_row(struct coverage *coverage, sqlite3_stmt *row, int column) {
  return result_of((enum stored_state)sql_integer(row, column), keep(coverage, row, column + 1));
}

static const char *cause_of(struct item_reader *reader, int64_t id) {
  const char *text = (const char *)(intptr_t)map_get(&reader->causes, (uint64_t)id);
  if (text) return text;
  text = "";
  for (sqlite3_stmt *row = sql_rows(reader->database, "read_cause", id); sql_next(reader->database, row);)
    text = keep(reader->coverage, row, 0);
  must(map_set(&reader->causes, (uint64_t)id, (intptr_t)text));
  return text;
}

static void read_details(const struct item_reader *reader, struct item *item) {
  for (sqlite3_stmt *row = sql_rows(reader->database, "read_item_details", item->id);
       sql_next(reader->database, row);) {
    item->position = (uint32_t)sql_integer(row, 0);
    item->outcome = (uint32_t)sql_integer(row, 1);
    item->number = (uint32_t)sql_integer(row, 2);
    item->decision = (uint64_t)sql_integer(row, 3);
    item->text = keep(reader->coverage, row, 4);
    item->extent = (struct extent){(uint32_t)sql_integer(row, 5), (uint32_t)sql_integer(row, 6)};
  }
}

/* A run's items mostly have consecutive ids, and a step is cheaper than a search. */
static bool seek_item(struct item_reader *reader, uint32_t id) {
  if (!reader->item_row || id != reader->item_row_id + 1)
    reader->item_row = sql_rows(reader->database, "read_items_from", id);
  reader->item_row_id = id;
  if (sql_next(reader->database, reader->item_row) && sql_integer(reader->item_row, 0) / 256 == id)
    return true;
  reader->item_row = NULL;
  return false;
}

/* Gives the id of its file. */
static int64_t read_item(struct item_reader *reader, uint32_t id, struct item *item) {
  const struct coverage *lender = reader->lender;
  if (lender && id < lender->item_id_bound && lender->place_of_item[id]) {
    *item = lender->items.items[lender->place_of_item[id] - 1];
    memcpy(item->on, absent_item.on, sizeof item->on);
    return lender->files.items[item->file].id;
  }
  *item = absent_item;
  if (!seek_item(reader, id)) return 0;
  uint64_t lines = (uint64_t)sql_integer(reader->item_row, 2);
  item->id = id;
  item->kind = (enum item_kind)(sql_integer(reader->item_row, 0) % 256);
  item->line = (uint32_t)(lines >> 32);
  item->last_line = (uint32_t)lines;
  if (item->kind != ITEM_LINE) read_details(reader, item);
  return sql_integer(reader->item_row, 1);
}

static void take_state(struct item_reader *reader, sqlite3_stmt *row) {
  struct coverage *coverage = reader->coverage;
  uint64_t packed = (uint64_t)sql_integer(row, 0);
  uint32_t id = (uint32_t)(packed >> 3);
  if (!coverage->items.count || coverage->items.items[coverage->items.count - 1].id != id) {
    struct item item;
    int64_t file = map_get(&reader->file_indexes, (uint64_t)read_item(reader, id, &item));
    if (!file) return; /* of an older version */
    item.file = (uint32_t)file - 1;
    LIST_ADD(&coverage->items, item);
  }
  enum stored_state state = (enum stored_state)(packed >> 1 & 3);
  int64_t cause = state == STORED_COVERED ? 0 : sql_integer(row, 1);
  coverage->items.items[coverage->items.count - 1].on[packed & 1] =
      result_of(state, cause ? cause_of(reader, cause) : "");
}

/* By id, plus 1. */
static struct map index_files(const struct coverage *coverage) {
  struct map indexes = {0};
  for (size_t i = 0; i < coverage->files.count; i++)
    must(map_set(&indexes, (uint64_t)coverage->files.items[i].id, (int64_t)i + 1));
  return indexes;
}

static void read_items(struct database *database, struct coverage *coverage, const struct coverage *lender) {
  struct item_reader reader = {database, coverage, lender, .file_indexes = index_files(coverage)};
  for (sqlite3_stmt *row = sql_rows(database, "read_states", coverage->run.id); sql_next(database, row);)
    take_state(&reader, row);
  map_free(&reader.file_indexes);
  map_free(&reader.causes);

  struct item *items = coverage->items.items;
  size_t count = coverage->items.count;
  coverage->item_id_bound = count ? (size_t)items[count - 1].id + 1 : 0;
  coverage->place_of_item = must_calloc(coverage->item_id_bound, sizeof *coverage->place_of_item);
  if (count) qsort(items, count, sizeof *items, in_source_order);
  for (size_t i = 0; i < count; i++) {
    coverage->place_of_item[items[i].id] = (uint32_t)i + 1;
    for (int side = 0; side < SIDES && items[i].kind == ITEM_LINE; side++)
      coverage->files.items[items[i].file].was_measured[side] |=
          items[i].on[side].state <= STATE_MISSED && !items[i].on[side].no_code;
  }
}

/* The probes come in rising order. */
static void list_probes(struct probe_array *array, uint32_t word, uint32_t bits) {
  if (!array->words.count || array->words.items[array->words.count - 1].number != word)
    LIST_ADD(&array->words, (struct probe_word){.number = word});
  array->words.items[array->words.count - 1].listed |= bits;
}

/* All probes below `listed` are listed. */
static void read_probes(struct database *database, struct coverage *coverage, struct probe_array *array,
                        uint32_t listed) {
  for (uint32_t word = 0; word < listed / 32; word++) list_probes(array, word, UINT32_MAX);
  if (listed % 32) list_probes(array, listed / 32, (1U << listed % 32) - 1);
  for (sqlite3_stmt *row = sql_rows(database, "read_probes", coverage->run.id, array->id, listed);
       sql_next(database, row);) {
    struct probe_name name = {(uint32_t)sql_integer(row, 0), keep(coverage, row, 1)};
    if (name.probe >= listed) list_probes(array, name.probe / 32, 1U << name.probe % 32);
    if (*name.text) LIST_ADD(&array->names, name);
  }
  EACH(word, &array->words)
    word->set = (uint32_t)sql_number(database, "run_word_find", coverage->run.id, array->id, word->number);
}

static void read_results(struct database *database, struct coverage *coverage,
                         const struct coverage *lender) {
  read_items(database, coverage, lender);
  if (!coverage->items.items) coverage->items.items = must_calloc(1, sizeof(struct item));
  struct item *end = coverage->items.items;
  for (size_t i = 0; i < coverage->files.count; i++) {
    struct item *begin = end;
    while (end < coverage->items.items + coverage->items.count && end->file == i) end++;
    coverage->files.items[i].items = (struct items){begin, end};
  }
  size_t place = coverage->items.count;
  for (sqlite3_stmt *row = sql_rows(database, "read_arrays", coverage->run.id); sql_next(database, row);) {
    struct probe_array array = {sql_integer(row, 0), keep(coverage, row, 1), sql_integer(row, 2) & 1,
                                *sql_text(row, 3) ? keep(coverage, row, 3) : NULL, .first_place = place};
    read_probes(database, coverage, &array, (uint32_t)sql_integer(row, 4));
    place += array.words.count * 32;
    LIST_ADD(&coverage->arrays, array);
  }
}

/* Both lists of files are sorted by path. */
static void read_texts(struct database *database, struct coverage *coverage, const struct coverage *lender) {
  for (size_t i = 0, at = 0, count = lender ? lender->files.count : 0; i < coverage->files.count; i++) {
    struct covered_file *file = &coverage->files.items[i];
    while (at < count && strcmp(lender->files.items[at].path, file->path) < 0) at++;
    if (at < count && lender->files.items[at].id == file->id) {
      file->text = lender->files.items[at].text;
      file->text_size = lender->files.items[at].text_size;
    } else {
      coverage_read_text(database, coverage, file);
    }
  }
}

bool coverage_read(struct database *database, int64_t run, const char *root, const struct coverage *lender,
                   struct coverage *coverage, struct error *error) {
  *coverage = (struct coverage){0};
  if (!sources_store(database, run, root, error)) return false;
  sql_begin_reading(database);
  read_outline(database, run, coverage);
  read_texts(database, coverage, lender);
  read_results(database, coverage, lender);
  return sql_end(database, error);
}

bool coverage_read_outline(struct database *database, int64_t run, struct coverage *coverage,
                           struct error *error) {
  *coverage = (struct coverage){0};
  read_outline(database, run, coverage);
  return sql_ok(database, error);
}

bool coverage_read_levels(struct database *database, struct coverage *coverage, struct error *error) {
  SCOPED(map_free) struct map indexes = index_files(coverage);
  int64_t are_mixed = sql_number(database, "has_mixed_levels", coverage->run.id);
  for (sqlite3_stmt *row = sql_rows(database, "read_file_levels", coverage->run.id, are_mixed);
       sql_next(database, row);) {
    int64_t file = map_get(&indexes, (uint64_t)sql_integer(row, 0));
    if (file)
      coverage->files.items[file - 1].level[sql_integer(row, 1) & 1] = (enum level)sql_integer(row, 2);
  }
  return sql_ok(database, error);
}

bool coverage_read_plain_kernels(struct database *database, struct coverage *coverage, struct error *error) {
  int64_t no_bits = sql_number(database, "read_empty_vector", coverage->run.id);
  for (sqlite3_stmt *row = sql_rows(database, "read_plain_kernels", coverage->run.id, no_bits);
       sql_next(database, row);)
    LIST_ADD(&coverage->plain_kernels, keep(coverage, row, 0));
  return sql_ok(database, error);
}
