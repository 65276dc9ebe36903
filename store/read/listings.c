#include "store/read/listings.h"

#include "common/name_list.h"
#include "store/read/line_totals.h"

sqlite3_stmt *listing_runs(struct database *database, int64_t run, bool brief) {
  id_list runs = sql_ids(database, sql_rows(database, "listing_run_ids", run));
  sql_script(database, "listing_totals_begin");
  EACH(each, &runs) {
    struct line_totals totals[3];
    const struct line_totals *lines = &totals[TOTALS_EITHER_SIDE];
    struct error error;
    if (!line_totals_of_run(database, *each, totals, &error)) sql_fail(database, "%s", error.message);
    sql_do(database, "listing_totals_add", *each, lines->covered, lines->missed, lines->unmeasured);
  }
  free(runs.items);
  return sql_rows(database, brief ? "listing_runs_briefly" : "listing_runs");
}

void listing_fail_no_match(struct database *database, const char *kind, const char *pattern,
                           sqlite3_stmt *row) {
  struct name_list names = {0};
  while (sql_next(database, row)) name_list_add(&names, "\"%.150s\"", sql_text(row, 0));
  sql_fail(database, "no %s of this run matches \"%.150s\"; it has %s", kind, pattern, name_list_end(&names));
}

static void choose(struct database *database, const char *statement, int64_t run, const char *kind,
                   const char *pattern) {
  bool found = false;
  for (sqlite3_stmt *row = sql_rows(database, statement, run, pattern); sql_next(database, row); found = true)
    sql_do(database, "listing_choose", kind, sql_text(row, 0));
  const char *any = NULL;
  if (pattern && !found)
    listing_fail_no_match(database, kind, pattern, sql_rows(database, statement, run, any));
}

sqlite3_stmt *listing_launches(struct database *database, int64_t run, const struct launch_choice *choice,
                               bool brief) {
  sql_script(database, "listing_choices_begin");
  choose(database, "listing_tests", run, "test", choice->test);
  choose(database, "listing_kernels", run, "kernel", choice->kernel);
  choose(database, "listing_archs", run, "architecture", choice->arch);
  if (choice->launch && listing_run_of_launch(database, choice->launch) != run)
    sql_fail(database, "launch %lld belongs to another run; leave out --run", (long long)choice->launch);
  int64_t first = choice->launch ? choice->launch : sql_number(database, "listing_first_launch", run);
  int64_t last = choice->launch ? choice->launch : sql_number(database, "listing_last_launch", run);
  return sql_rows(database, brief ? "listing_launches_briefly" : "listing_launches", run, choice->arch, first,
                  last);
}

int64_t listing_run_of_launch(struct database *database, int64_t launch) {
  int64_t run = sql_number(database, "listing_run_of_launch", launch);
  if (!run)
    sql_fail(database, "%s has no launch %lld; \"cucov launches\" lists them", database->path,
             (long long)launch);
  return run;
}

bool listing_detail_was_pruned(struct database *database, int64_t run) {
  return sql_number(database, "listing_detail_pruned", run);
}
