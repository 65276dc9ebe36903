#include "store/read_line.h"

bool line_runners_read(struct database *database, struct coverage *outline, const struct covered_file *file,
                       uint32_t line, struct line_runners *found, struct error *error) {
  *found = (struct line_runners){.on = {{.state = STATE_ABSENT}, {.state = STATE_ABSENT}}};
  int64_t run = outline->run.id, item = 0;
  sql_begin_reading(database);
  for (sqlite3_stmt *row = sql_rows(database, "read_line_item", run, file->path, (int64_t)file->hash, line);
       sql_next(database, row);) {
    item = sql_integer(row, 0);
    found->line = (uint32_t)sql_integer(row, 1);
  }
  for (sqlite3_stmt *row = sql_rows(database, "read_line_states", run, item); sql_next(database, row);)
    found->on[sql_integer(row, 0) & 1] = coverage_result_of_row(outline, row, 1);
  for (sqlite3_stmt *row = sql_rows(database, "read_line_runners", run, item); sql_next(database, row);)
    LIST_ADD(&found->runners, (struct runner){allocations_keep_text(&outline->owned, sql_text(row, 0)),
                                              sql_integer(row, 1) & 1,
                                              allocations_keep_text(&outline->owned, sql_text(row, 2)),
                                              (uint64_t)sql_integer(row, 3)});
  return sql_end(database, error);
}
