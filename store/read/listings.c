#include "store/read/listings.h"

#include "store/read/line_totals.h"

sqlite3_stmt *listing_runs(struct database *database, int64_t run, bool brief) {
  id_list runs = sql_ids(database, sql_rows(database, "listing_run_ids", run));
  sql_script(database, "listing_totals_begin");
  EACH(each, &runs) {
    struct tally totals[SIDE_VIEWS];
    const struct tally *lines = &totals[SIDE_EITHER];
    struct error error;
    if (!line_totals_of_run(database, *each, totals, &error)) sql_fail(database, "%s", error.message);
    sql_do(database, "listing_totals_add", *each, lines->covered, lines->missed, lines->unmeasured);
  }
  free(runs.items);
  return sql_rows(database, brief ? "listing_runs_briefly" : "listing_runs");
}

sqlite3_stmt *listing_launches(struct database *database, int64_t run, const struct launch_filter *filter,
                               bool brief, bool full_names) {
  sql_script(database, "listing_choices_begin");
  const char *patterns[] = {filter->test, filter->kernel, filter->arch};
  for (enum filter_field field = FILTER_TEST; field <= FILTER_ARCH; field++)
    for (sqlite3_stmt *row = filter_names(database, run, field, patterns[field]); sql_next(database, row);)
      sql_do(database, "listing_choose", field, sql_text(row, 0), field == FILTER_KERNEL && !full_names);
  int64_t first = filter->launch ? filter->launch : sql_number(database, "listing_first_launch", run);
  int64_t last = filter->launch ? filter->launch : sql_number(database, "listing_last_launch", run);
  return sql_rows(database, brief ? "listing_launches_briefly" : "listing_launches", run, filter->arch, first,
                  last);
}

bool listing_detail_was_pruned(struct database *database, int64_t run) {
  return sql_number(database, "listing_detail_pruned", run);
}
