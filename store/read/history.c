#include "store/read/history.h"

#include <stdlib.h>

bool history_run_before(struct database *database, int64_t run, int64_t *earlier, struct error *error) {
  *earlier = sql_number(database, "read_earlier_runs", run, 1);
  return sql_ok(database, error);
}

bool history_run_with_all_jobs(struct database *database, int64_t run, int64_t *earlier,
                               struct error *error) {
  *earlier = sql_number(database, "read_run_with_all_jobs", run);
  return sql_ok(database, error);
}

bool history_extent(struct database *database, int64_t run, struct run_extent *extent, struct error *error) {
  *extent = (struct run_extent){sql_number(database, "read_is_part", run),
                                sql_number(database, "read_wider_run", run),
                                sql_number(database, "read_run_before", run)};
  return sql_ok(database, error);
}

bool history_read(struct database *database, const struct run *run, struct history *history,
                  const struct observer *observer, struct error *error) {
  *history = (struct history){0};
  LIST_ADD(&history->points, (struct history_point){run->id, run->name, .started_at = run->started_at});
  for (sqlite3_stmt *row = sql_rows(database, "read_earlier_runs", run->id, HISTORY_MOST_RUNS);
       sql_next(database, row);)
    LIST_ADD(
        &history->points,
        (struct history_point){sql_integer(row, 0), allocations_keep_text(&history->owned, sql_text(row, 1)),
                               .started_at = allocations_keep_text(&history->owned, sql_text(row, 2))});
  history->capped = history->points.count > HISTORY_MOST_RUNS;
  history->points.count -= history->capped;
  bool ok = sql_ok(database, error);
  for (size_t i = 0; ok && i < history->points.count; i++) {
    ok = line_totals_of_run(database, history->points.items[i].run, history->points.items[i].lines, error);
    observer->progress("counting the lines of earlier runs", i + 1, history->points.count);
  }
  observer->progress("", 0, 0);
  return ok;
}

void history_free(struct history *history) {
  free(history->points.items);
  allocations_free(&history->owned);
  *history = (struct history){0};
}
