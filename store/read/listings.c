#include "store/read/listings.h"

#include "common/buffer.h"
#include "store/read/line_totals.h"

enum { MOST_NAMES_LISTED = 20, MOST_BYTES_LISTED = 600 };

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

static void fail_listing_names(struct database *database, const char *kind, const char *pattern,
                               sqlite3_stmt *row) {
  struct buffer names = {0};
  size_t count = 0, listed = 0;
  for (; sql_next(database, row); count++)
    if (count < MOST_NAMES_LISTED && names.size < MOST_BYTES_LISTED)
      buffer_printf(&names, "%s\"%.150s\"", listed++ ? ", " : "", sql_text(row, 0));
  if (count > listed) buffer_printf(&names, " and %zu more", count - listed);
  sql_fail(database, "no %s of this run matches \"%.150s\"; it has %s", kind, pattern,
           count ? buffer_text(&names) : "none");
  buffer_free(&names);
}

static void choose(struct database *database, const char *statement, int64_t run, const char *kind,
                   const char *pattern) {
  bool found = false;
  for (sqlite3_stmt *row = sql_rows(database, statement, run, pattern); sql_next(database, row); found = true)
    sql_do(database, "listing_choose", kind, sql_text(row, 0));
  const char *any = NULL;
  if (pattern && !found) fail_listing_names(database, kind, pattern, sql_rows(database, statement, run, any));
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
