#include "store/merge/merge.h"

#include <stdlib.h>
#include <string.h>

#include "common/must.h"
#include "store/db/intern.h"
#include "store/merge/run.h"
#include "store/runs/jobs.h"
#include "store/runs/runs.h"
#include "store/write/file_names.h"

/* "b" and "a,c" give "a,b,c", so that neither the order of merges nor their number matters. */
static void join_values(const char *one, const char *other, struct buffer *joined) {
  char *all = must_printf("%s,%s", one, other);
  LIST(char *) values = {0};
  for (char *rest = all; rest;) LIST_ADD(&values, strsep(&rest, ","));
  LIST_SORT(&values, list_by_text);
  for (size_t i = 0; i < values.count; i++)
    if (!i || strcmp(values.items[i - 1], values.items[i]))
      buffer_printf(joined, "%s%s", i ? "," : "", values.items[i]);
  free(values.items);
  free(all);
}

static void merge_label(struct database *to, int64_t run, const char *key, const char *value) {
  struct buffer joined = {0};
  for (sqlite3_stmt *row = sql_rows(to, "merge_label_find", run, key); sql_next(to, row);)
    if (strcmp(sql_text(row, 0), value)) join_values(sql_text(row, 0), value, &joined);
  sql_do(to, "run_set_label", run, key, joined.size ? joined.data : value);
  buffer_free(&joined);
}

static void merge_jobs(struct database *to, struct database *from, sqlite3_stmt *row, int64_t run) {
  while (sql_next(from, row))
    job_record(to, run,
               &(struct job){sql_text(row, 0), job_state_named(sql_text(row, 1)), sql_integer(row, 2),
                             sql_integer(row, 3), sql_text(row, 4)});
}

/* What became no run there, and came after all that did, is missing from the run that joins them. */
static void merge_jobs_without_run(struct database *to, struct database *from, const char *into) {
  int64_t started_ns = sql_number(from, "merge_jobs_without_run_start");
  if (!started_ns) return;
  int64_t run = into ? run_join(to, &(struct run_start){into, started_ns, .git_dirty = -1}) : NO_RUN;
  if (run || from != to) merge_jobs(to, from, sql_rows(from, "merge_jobs", NO_RUN, started_ns), run);
}

static void merge_descriptions(struct merge *merge) {
  struct database *from = merge->from;
  int64_t run = merge->rollups.run;
  for (sqlite3_stmt *row = sql_rows(from, "merge_labels", merge->from_run); sql_next(from, row);)
    merge_label(merge->to, run, sql_text(row, 0), sql_text(row, 1));
  merge_jobs(merge->to, from, sql_rows(from, "merge_jobs", merge->from_run, 0), run);
  for (sqlite3_stmt *row = sql_rows(from, "merge_plain_kernels", merge->from_run); sql_next(from, row);)
    sql_do(merge->to, "plain_kernel_add", run, sql_text(row, 0));
  for (sqlite3_stmt *row = sql_rows(from, "merge_roots", merge->from_run); sql_next(from, row);)
    sql_do(merge->to, "run_root_add", run, sql_text(row, 0));
  for (sqlite3_stmt *row = sql_rows(from, "merge_problems", merge->from_run); sql_next(from, row);)
    sql_do(merge->to, "problem_add", run, sql_text(row, 0), sql_text(row, 1), sql_integer(row, 2));
  for (sqlite3_stmt *row = sql_rows(from, "merge_sources", merge->from_run); sql_next(from, row);) {
    const void *text = sqlite3_column_blob(row, 1);
    sql_do(merge->to, "merge_source_add", sql_integer(row, 0),
           sql_blob(text, (size_t)sqlite3_column_bytes(row, 1)));
  }
}

static void merge_names(struct merge *merge) {
  struct database *from = merge->from, *to = merge->to;
  for (sqlite3_stmt *row = sql_rows(from, "merge_test_names", merge->from_run); sql_next(from, row);)
    merge_remember(merge, &merge->tests, sql_integer(row, 0), test_id(to, sql_text(row, 1)));
  for (sqlite3_stmt *row = sql_rows(from, "merge_kernels", merge->from_run); sql_next(from, row);)
    merge_remember(merge, &merge->kernels, sql_integer(row, 0), kernel_id(to, sql_text(row, 1)));
  for (sqlite3_stmt *row = sql_rows(from, "merge_gpus", merge->from_run); sql_next(from, row);) {
    struct shard_gpu gpu = {sql_text(row, 1), sql_text(row, 2), sql_text(row, 3), sql_text(row, 4), 0};
    merge_remember(merge, &merge->gpus, sql_integer(row, 0), gpu_id(to, &gpu));
  }
}

static int64_t join_run(const struct merge *merge, sqlite3_stmt *row, const char *into) {
  struct database *to = merge->to;
  struct run_start start = {into ? into : sql_text(row, 0), sql_integer(row, 1), sql_text(row, 2),
                            sql_text(row, 3), (int)sql_integer(row, 4)};
  char *apart = NULL;
  if (!into && sql_number(to, "merge_commits_differ", start.name, start.git_commit)) {
    apart = must_printf("%s@%.12s", start.name, start.git_commit);
    merge->observer->warn(
        "run \"%s\" of %s is of another commit, so it is kept apart as \"%s\"; --into joins runs all the "
        "same",
        start.name, merge->from->path, apart);
    start.name = apart;
  }
  int64_t run = run_join(to, &start);
  sql_do(to, "run_note_other_commit", run, start.git_commit);
  if (sql_integer(row, 5)) sql_do(to, "merge_note_pruned", run);
  free(apart);
  return run;
}

static void merge_run(struct merge merge, const char *into) {
  struct database *from = merge.from;
  for (sqlite3_stmt *row = sql_rows(from, "merge_run", merge.from_run); sql_next(from, row);)
    merge.rollups.run = join_run(&merge, row, into);
  if (from == merge.to && merge.rollups.run == merge.from_run) return;
  struct map replaced = {0};
  merge_descriptions(&merge);
  merge_names(&merge);
  merge_identify_processes(&merge, &replaced);
  merge_coverage(&merge);
  merge_launches(&merge, &replaced);
  rollups_end(&merge.rollups);
  file_names_unify(merge.to, merge.rollups.run);
  struct map *const maps[] = {&replaced,      &merge.arrays,    &merge.tests,
                              &merge.kernels, &merge.gpus,      &merge.vectors,
                              &merge.items,   &merge.processes, &merge.own_processes};
  for (size_t i = 0; i < LENGTH(maps); i++) map_free(maps[i]);
}

bool merge_database(struct database *to, struct database *from, const char *into,
                    const struct observer *observer, struct error *error) {
  sql_begin_writing(to);
  if (from != to) sql_begin_reading(from);
  id_list runs = sql_ids(from, sql_rows(from, "merge_run_ids"));
  for (size_t i = 0; i < runs.count && !to->failed && !from->failed; i++) {
    observer->progress("merging runs", i, runs.count);
    merge_run((struct merge){from, to, runs.items[i], observer, .rollups.database = to}, into);
  }
  merge_jobs_without_run(to, from, into);
  observer->progress("", 0, 0);
  free(runs.items);
  if (from != to && !sql_end(from, error)) sql_fail(to, "%s", error->message);
  return sql_end(to, error);
}
