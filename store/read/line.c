#include "store/read/line.h"

bool line_runners_read(struct database *database, struct coverage *outline, const struct covered_file *file,
                       uint32_t line, struct line_runners *found, struct error *error) {
  *found = (struct line_runners){.on = {{.state = STATE_ABSENT}, {.state = STATE_ABSENT}}};
  int64_t run = outline->run.id;
  sql_begin_reading(database);
  uint32_t statement = (uint32_t)sql_number(database, "read_line_statement", run, file->id, line);
  found->line = statement ? statement : line;
  for (sqlite3_stmt *row = sql_rows(database, "read_line_states", run, file->id, found->line, statement);
       sql_next(database, row);)
    found->on[sql_integer(row, 0) & 1] = coverage_result_of_row(outline, row, 1);
  for (sqlite3_stmt *row = sql_rows(database, "read_line_runners", run, file->id, found->line, statement);
       sql_next(database, row);)
    LIST_ADD(&found->runners, (struct runner){allocations_keep_text(&outline->owned, sql_text(row, 0)),
                                              sql_integer(row, 1) & 1,
                                              allocations_keep_text(&outline->owned, sql_text(row, 2)),
                                              (uint64_t)sql_integer(row, 3)});
  return sql_end(database, error);
}

static struct item value_of_row(struct coverage *outline, sqlite3_stmt *row) {
  return (struct item){ITEM_MCDC,
                       .id = (uint32_t)sql_integer(row, 0),
                       .line = (uint32_t)sql_integer(row, 1),
                       .number = (uint32_t)sql_integer(row, 2),
                       .decision = (uint64_t)sql_integer(row, 3),
                       .outcome = (uint32_t)sql_integer(row, 4),
                       .text = allocations_keep_text(&outline->owned, sql_text(row, 5)),
                       .extent = {(uint32_t)sql_integer(row, 6), (uint32_t)sql_integer(row, 7)},
                       .on = {{.state = STATE_ABSENT}, {.state = STATE_ABSENT}}};
}

bool line_mcdc_read(struct database *database, struct coverage *outline, const struct covered_file *file,
                    uint32_t line, struct line_mcdc *found, struct error *error) {
  int64_t run = outline->run.id;
  sql_begin_reading(database);
  for (sqlite3_stmt *row = sql_rows(database, "read_line_mcdc", run, file->id, line);
       sql_next(database, row);)
    LIST_ADD(&found->items, value_of_row(outline, row));
  EACH(item, &found->items) {
    for (sqlite3_stmt *row = sql_rows(database, "read_value_states", run, item->id); sql_next(database, row);)
      item->on[sql_integer(row, 0) & 1] = coverage_result_of_row(outline, row, 1);
    word_list tests = {0};
    for (sqlite3_stmt *row = sql_rows(database, "read_value_tests", run, file->id, item->id);
         sql_next(database, row);)
      LIST_ADD(&tests, allocations_keep_text(&outline->owned, sql_text(row, 0)));
    LIST_ADD(&found->tests, tests);
  }
  return sql_end(database, error);
}

void line_mcdc_free(struct line_mcdc *found) {
  EACH(tests, &found->tests) free(tests->items);
  free(found->tests.items);
  free(found->items.items);
}
