#include "store/runs/prune.h"

#include <stdlib.h>

#include "store/runs/jobs.h"

static void spare_live_runs(struct database *database, const struct prune_plan *plan) {
  id_list runs = sql_ids(database, sql_rows(database, "prune_chosen"));
  EACH(run, &runs) {
    if (!run_is_live(database, *run)) continue;
    if (plan->run)
      sql_fail(database, "run %lld is still going on; prune it once it has ended", (long long)*run);
    sql_do(database, "prune_spare", *run);
  }
  free(runs.items);
}

static void choose_runs(struct database *database, const struct prune_plan *plan, struct buffer *names) {
  sql_script(database, "prune_begin");
  if (plan->run)
    sql_do(database, "prune_choose_run", plan->run);
  else
    sql_do(database, "prune_choose_old", plan->keep_latest, plan->keep_since_ns);
  spare_live_runs(database, plan);
  if (plan->only_detail) sql_do(database, "prune_spare_those_without_launches");
  for (sqlite3_stmt *row = sql_rows(database, "prune_chosen_names"); sql_next(database, row);)
    buffer_add_string(names, sql_text(row, 0));
  if (names->failed) sql_need(database, NULL);
}

bool prune_database(struct database *database, const struct prune_plan *plan, struct buffer *names,
                    struct error *error) {
  (plan->dry_run ? sql_begin_reading : sql_begin_writing)(database);
  choose_runs(database, plan, names);
  if (names->size && !plan->dry_run) {
    sql_script(database, "prune_launches");
    sql_script(database, plan->only_detail ? "prune_keep_counts" : "prune_runs");
    if (!plan->only_detail) sql_script(database, "prune_unused");
  }
  return sql_end(database, error);
}

bool prune_shrink(struct database *database, struct error *error) {
  if (sql_number(database, "prune_free_pages")) sql_execute(database, "VACUUM");
  return sql_ok(database, error);
}
