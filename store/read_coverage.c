#include "store/read_coverage.h"

#include <stdlib.h>
#include <string.h>

#include "store/sources.h"

enum stored_state { STORED_COVERED, STORED_MISSED, STORED_NO_CODE, STORED_UNMEASURED };

struct stored_item {
  struct item item;
  size_t id;
};

static const struct item absent_item = {.text = "", .on = {{.state = STATE_ABSENT}, {.state = STATE_ABSENT}}};

void *allocations_keep(allocations *owned, void *allocated) {
  LIST_ADD(owned, allocated);
  return allocated;
}

const char *allocations_keep_text(allocations *owned, const char *text) {
  return *text ? allocations_keep(owned, must_strdup(text)) : "";
}

void allocations_free(allocations *owned) {
  for (size_t i = 0; i < owned->count; i++) free(owned->items[i]);
  free(owned->items);
  *owned = (allocations){0};
}

static const char *keep(struct coverage *coverage, sqlite3_stmt *row, int column) {
  return allocations_keep_text(&coverage->owned, sql_text(row, column));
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
                        .dirty = sql_integer(row, 4) > 0};
  for (sqlite3_stmt *row = sql_rows(database, "read_labels", id); sql_next(database, row);)
    LIST_ADD(&run->labels, (struct label){keep(coverage, row, 0), keep(coverage, row, 1)});
  for (sqlite3_stmt *row = sql_rows(database, "read_problems", id); sql_next(database, row);)
    LIST_ADD(&coverage->problems,
             (struct problem){keep(coverage, row, 0), keep(coverage, row, 1), sql_integer(row, 2)});
  for (sqlite3_stmt *row = sql_rows(database, "read_files", id); sql_next(database, row);)
    LIST_ADD(&coverage->files,
             (struct covered_file){keep(coverage, row, 0), keep(coverage, row, 1),
                                   (uint64_t)sql_integer(row, 2), .has_older_versions = sql_integer(row, 3)});
}

static void read_text(struct database *database, struct coverage *coverage, struct covered_file *file) {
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
  ORDER_BY(line);
  ORDER_BY(kind);
  ORDER_BY(position);
  if (a->kind == ITEM_FUNCTION) return strcmp(a->text, b->text);
  ORDER_BY(decision);
  ORDER_BY(outcome);
  return 0;
}

static struct item item_of_row(struct coverage *coverage, sqlite3_stmt *row) {
  struct item item = absent_item;
  item.kind = (enum item_kind)(sql_integer(row, 4) & 3);
  item.line = (uint32_t)sql_integer(row, 5);
  item.last_line = (uint32_t)sql_integer(row, 6);
  if (item.kind == ITEM_LINE) return item;
  item.position = (uint32_t)sql_integer(row, 7);
  item.outcome = (uint32_t)sql_integer(row, 8);
  item.number = (uint32_t)sql_integer(row, 9);
  item.decision = (uint64_t)sql_integer(row, 10);
  item.text = keep(coverage, row, 11);
  return item;
}

struct result coverage_result_of_row(struct coverage *coverage, sqlite3_stmt *row, int column) {
  int64_t state = sql_integer(row, column);
  if (state == STORED_UNMEASURED)
    return (struct result){STATE_UNMEASURED, .cause = keep(coverage, row, column + 1)};
  return (struct result){state == STORED_COVERED ? STATE_COVERED : STATE_MISSED,
                         .no_code = state == STORED_NO_CODE};
}

static void read_items(struct database *database, struct coverage *coverage,
                       const struct covered_file *file) {
  LIST(struct stored_item) stored = {0};
  for (sqlite3_stmt *row =
           sql_rows(database, "read_items", coverage->run.id, file->path, (int64_t)file->hash);
       sql_next(database, row);) {
    size_t id = (size_t)sql_integer(row, 0);
    if (!stored.count || stored.items[stored.count - 1].id != id)
      LIST_ADD(&stored, (struct stored_item){item_of_row(coverage, row), id});
    stored.items[stored.count - 1].item.on[sql_integer(row, 1) & 1] =
        coverage_result_of_row(coverage, row, 2);
  }
  if (stored.count) qsort(stored.items, stored.count, sizeof *stored.items, in_source_order);
  for (size_t i = 0; i < stored.count; i++) {
    LIST_ADD(&coverage->items, stored.items[i].item);
    if (stored.items[i].id < coverage->item_id_bound)
      coverage->place_of_item[stored.items[i].id] = (uint32_t)coverage->items.count;
  }
  free(stored.items);
}

static void read_probes(struct database *database, struct coverage *coverage, const struct probe_array *array,
                        const char *cause) {
  for (sqlite3_stmt *row = sql_rows(database, "read_probes", coverage->run.id, array->id);
       sql_next(database, row);) {
    struct item item = absent_item;
    item.kind = ITEM_PROBE;
    item.line = item.last_line = (uint32_t)sql_integer(row, 0);
    item.text = keep(coverage, row, 1);
    item.on[array->side] = sql_integer(row, 2) ? (struct result){.state = STATE_COVERED}
                           : *cause            ? (struct result){STATE_UNMEASURED, .cause = cause}
                                               : (struct result){.state = STATE_MISSED};
    LIST_ADD(&coverage->items, item);
  }
}

/* The list of items moves as it grows, so stretches of it are kept as numbers until it is whole. */
static void read_results(struct database *database, struct coverage *coverage) {
  coverage->item_id_bound = (size_t)sql_number(database, "read_item_id_bound", coverage->run.id);
  coverage->place_of_item = must_calloc(coverage->item_id_bound, sizeof *coverage->place_of_item);
  LIST(size_t) ends = {0};
  for (size_t i = 0; i < coverage->files.count; i++) {
    read_text(database, coverage, &coverage->files.items[i]);
    read_items(database, coverage, &coverage->files.items[i]);
    LIST_ADD(&ends, coverage->items.count);
  }
  for (sqlite3_stmt *row = sql_rows(database, "read_arrays", coverage->run.id); sql_next(database, row);) {
    struct probe_array array = {sql_integer(row, 0), keep(coverage, row, 1), .side = sql_integer(row, 2) & 1};
    LIST_ADD(&coverage->arrays, array);
    read_probes(database, coverage, &array, keep(coverage, row, 3));
    LIST_ADD(&ends, coverage->items.count);
  }
  if (!coverage->items.items) coverage->items.items = must_calloc(1, sizeof(struct item));
  for (size_t i = 0, files = coverage->files.count; i < ends.count; i++) {
    struct items *items =
        i < files ? &coverage->files.items[i].items : &coverage->arrays.items[i - files].items;
    *items = (struct items){coverage->items.items + (i ? ends.items[i - 1] : 0),
                            coverage->items.items + ends.items[i]};
  }
  free(ends.items);
}

bool coverage_read(struct database *database, int64_t run, const char *root, struct coverage *coverage,
                   struct error *error) {
  *coverage = (struct coverage){0};
  if (!sources_store(database, run, root, error)) return false;
  sql_begin_reading(database);
  read_outline(database, run, coverage);
  read_results(database, coverage);
  return sql_end(database, error);
}

bool coverage_read_outline(struct database *database, int64_t run, struct coverage *coverage,
                           struct error *error) {
  *coverage = (struct coverage){0};
  read_outline(database, run, coverage);
  return sql_ok(database, error);
}

void coverage_free(struct coverage *coverage) {
  free(coverage->run.labels.items);
  free(coverage->items.items);
  free(coverage->files.items);
  free(coverage->arrays.items);
  free(coverage->problems.items);
  free(coverage->place_of_item);
  allocations_free(&coverage->owned);
  *coverage = (struct coverage){0};
}
