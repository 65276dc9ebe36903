#include "store/runs/jobs.h"

#include <stdlib.h>
#include <time.h>

#include "store/runs/ctest_log.h"
#include "store/runs/runs.h"
#include "store/shard/name.h"

void job_record(struct database *database, int64_t run, const struct job *job) {
  enum job_state state = job->state;
  for (sqlite3_stmt *row = sql_rows(database, "job_state", run, job->uid); sql_next(database, row);) {
    enum job_state known = job_state_named(sql_text(row, 0));
    if (known < JOB_STATES && known > state) state = known;
  }
  sql_do(database, "job_set", run, job->uid, job_state_name(state), job->first_ns, job->last_ns,
         job->ctest_folder);
}

static int64_t run_of_marker(struct database *database, const struct marker *marker) {
  if (*marker->run) {
    /* A mistyped command makes no run. */
    int64_t run = sql_number(database, "run_by_name", marker->run);
    if (run || marker->state == JOB_UNSTARTED) return run;
    return run_join(database, &(struct run_start){marker->run, marker->time_ns, .git_dirty = -1});
  }
  int64_t run = NO_RUN;
  for (sqlite3_stmt *row = sql_rows(database, "runs_newest_first"); sql_next(database, row);)
    if (marker_run_hash(sql_text(row, 1)) == marker->run_hash) run = sql_integer(row, 0);
  return run;
}

void job_record_marker(struct database *database, const struct marker *marker) {
  job_record(database, run_of_marker(database, marker),
             &(struct job){marker->uid, marker->state, marker->time_ns, marker->time_ns, NULL});
}

static enum job_state state_now(const char *database, const char *uid, const char *ctest_folder,
                                int64_t started_ns) {
  enum process_state process = shard_name_process_state(uid);
  if (process == PROCESS_RUNNING) return JOB_RUNNING;
  if (*ctest_folder && ctest_log_tells_end(ctest_folder, database, started_ns)) return JOB_ENDED;
  return process == PROCESS_DIED ? JOB_KILLED : JOB_RUNNING;
}

void job_mark_part(struct database *database, int64_t run, const char *uid) {
  sql_do(database, "job_mark_part", run, uid);
}

static void settle(struct database *database, int64_t job, enum job_state state) {
  for (sqlite3_stmt *row = sql_rows(database, "job_of_ctest", job); sql_next(database, row);)
    if (state == JOB_ENDED &&
        ctest_log_add_tests(database, sql_integer(row, 0), sql_text(row, 2), sql_integer(row, 3)))
      job_mark_part(database, sql_integer(row, 0), sql_text(row, 1));
  sql_do(database, "job_settle", job, job_state_name(state));
}

bool jobs_settle(struct database *database) {
  struct change {
    int64_t job;
    enum job_state state;
  };
  LIST(struct change) changes = {0};
  bool is_news_bad = false;
  for (sqlite3_stmt *row = sql_rows(database, "jobs_open"); sql_next(database, row);) {
    enum job_state known = job_state_named(sql_text(row, 1)),
                   state = state_now(database->path, sql_text(row, 2), sql_text(row, 3), sql_integer(row, 4));
    if (state != known) SQL_LIST_ADD(database, &changes, (struct change){sql_integer(row, 0), state});
    is_news_bad |= known == JOB_BEGUN && state != JOB_ENDED;
  }
  struct error ignored;
  if (!changes.count) return sql_ok(database, &ignored);
  sql_begin_writing(database);
  EACH(change, &changes) settle(database, change->job, change->state);
  free(changes.items);
  return sql_end(database, &ignored) || !is_news_bad;
}

bool run_is_live(struct database *database, int64_t run) {
  bool is_live = false;
  for (sqlite3_stmt *row = sql_rows(database, "run_open_uids", run); sql_next(database, row);) {
    enum process_state state = shard_name_process_state(sql_text(row, 0));
    bool is_recent = time(NULL) - sql_integer(row, 1) / 1000000000 < SILENCE_MEANING_DEATH_S;
    is_live |= state == PROCESS_RUNNING || (state == PROCESS_UNKNOWN && is_recent);
  }
  return is_live;
}
