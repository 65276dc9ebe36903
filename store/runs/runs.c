#include "store/runs/runs.h"

#include <stdlib.h>
#include <string.h>

#include "common/buffer.h"
#include "common/secrets/secrets.h"
#include "common/text/name_list.h"

static void fail_listing_runs(struct database *database, const char *wanted) {
  struct name_list runs = {0};
  for (sqlite3_stmt *row = sql_rows(database, "runs_newest_first"); sql_next(database, row);)
    name_list_add(&runs, "%.60s (%s)", sql_text(row, 1), sql_text(row, 0));
  if (runs.count)
    sql_fail(database, "%s has no run \"%s\"; it has %s; see \"cucov runs\"", database->path, wanted,
             name_list_end(&runs));
  else
    sql_fail(database, "%s has no runs; make one with \"cucov run -- PROGRAM\"", database->path);
}

bool run_find(struct database *database, const char *wanted, int64_t *run, struct error *error) {
  *run = wanted ? sql_number(database, "run_by_name", wanted) : sql_number(database, "runs_newest_first");
  if (!*run && wanted) *run = sql_number(database, "run_by_id_as_text", wanted);
  if (!wanted) database->default_run = *run;
  if (!*run) fail_listing_runs(database, wanted ? wanted : "");
  return sql_ok(database, error);
}

int64_t run_join(struct database *database, const struct run_start *start) {
  int64_t run = sql_number(database, "run_by_name", start->name);
  if (!run)
    return sql_number(database, "run_insert", start->name, start->started_ns, start->git_commit,
                      start->git_branch, start->git_dirty);
  sql_do(database, "run_update", run, start->started_ns, start->git_commit, start->git_branch,
         start->git_dirty);
  return run;
}

bool runs_exist(struct database *database) {
  return sql_number(database, "runs_newest_first");
}

static void add_label(struct database *database, int64_t run, const char *label) {
  struct buffer text = {0};
  secrets_hide_in_words(label, strlen(label), &text);
  char *key = sql_need(database, text.failed ? NULL : text.data);
  char *sign = key ? strchr(key, '=') : NULL; /* none if the key itself was a secret */
  if (sign) *sign = '\0';
  if (key) sql_do(database, "run_set_label", run, key, sign ? sign + 1 : "");
  buffer_free(&text);
}

bool run_record(struct database *database, const struct run_start *start, const char *const *labels,
                size_t label_count, struct error *error) {
  sql_begin_writing(database);
  int64_t run = run_join(database, start);
  sql_do(database, "run_note_other_commit", run, start->git_commit);
  for (size_t i = 0; i < label_count; i++) add_label(database, run, labels[i]);
  return sql_end(database, error);
}

void run_forget_empty(struct database *database, const char *name) {
  struct error ignored;
  sql_begin_writing(database);
  int64_t run = sql_number(database, "run_by_name", name);
  sql_do(database, "run_forget_labels", run);
  sql_do(database, "run_forget_jobs", run);
  sql_do(database, "run_forget", run);
  sql_end(database, &ignored);
}

void run_add_failure(struct database *database, int64_t run, const char *kind, const char *message) {
  struct error ignored;
  sql_begin_writing(database);
  sql_do(database, "problem_add", run, kind, message, true);
  sql_end(database, &ignored);
}
