#include "store/import/import.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "common/scoped.h"
#include "common/signals.h"
#include "common/system/file.h"
#include "store/db/database.h"
#include "store/import/replay.h"
#include "store/runs/jobs.h"
#include "store/runs/runs.h"

struct importer {
  struct database *database;
  const char *path;
  struct process_record record;
  struct shard_facts facts;
  struct remains remains;
  struct batch_reader reader;
  bool is_cut_short; /* its process could not write all that it had */
};

static void forget_shard(struct importer *import) {
  shard_reader_close(&import->reader);
  shard_facts_free(&import->facts);
  remains_free(&import->remains);
  *import = (struct importer){.database = import->database, .path = import->path};
}

static bool has_left_unsaved(const struct importer *import) {
  return import->record.state == PROCESS_DIED && import->remains.unsaved;
}

/* Whether the process lives is asked first: a dead one's shard can no longer grow while it is read. */
static void read_shard(struct importer *import, enum process_state state) {
  struct process_record *record = &import->record;
  *record = (struct process_record){.uid = shard_name_uid(import->path), .state = state};
  struct batch_reader *reader = &import->reader;
  if (!shard_reader_open(reader, import->path)) return;
  enum shard_state writing = shard_state_read(reader->descriptor);
  shard_facts_read(&import->facts, reader);
  if (state == PROCESS_UNKNOWN && time(NULL) - reader->status.st_mtime > SILENCE_MEANING_DEATH_S)
    record->state = PROCESS_DIED;
  remains_read(&import->remains, &import->facts, reader);
  import->is_cut_short = !import->facts.ended && (writing != SHARD_KEEPING_UP || import->remains.is_behind) &&
                         (writing == SHARD_ENDED_BEHIND || record->state == PROCESS_DIED);
  if (import->facts.ended || writing == SHARD_ENDED_BEHIND) record->state = PROCESS_ENDED;
  record->process = import->facts.start.process;
  if (record->state != PROCESS_RUNNING)
    remains_read_journal(&import->remains, &import->facts, reader, record->uid);
  record->shard_bytes = remains_progress(&import->remains, reader);
  /* What follows the last good batch of a live process may be a write under way. */
  if (record->state < PROCESS_DIED) reader->damaged = reader->skipped_batches;
  if (has_left_unsaved(import)) import->facts.loss = "the process ended before it had saved its results";
  if (import->is_cut_short || import->remains.has_lost_guest)
    import->facts.loss = "part of the results could not be written";
  if (reader->damaged) import->facts.loss = "part of the results was damaged";
}

/* The program that it became has a shard of its own, if any. */
static bool has_called_exec(const struct importer *import) {
  return import->record.state == PROCESS_RUNNING && import->remains.running.changes &&
         shard_name_is_unmapped(import->record.uid);
}

static void add_loss(struct importer *import, int64_t run, const char *kind, const char *how) {
  const struct shard_process *process = &import->record.process;
  struct error problem;
  error_set(&problem, "part of the results of process %lld on %s (%.300s) %s, and is lost",
            (long long)process->pid, process->host, process->command, how);
  sql_do(import->database, "problem_add", run, kind, problem.message, true);
}

static void write_rows(struct importer *import) {
  struct database *database = import->database;
  const struct shard_facts *facts = &import->facts;
  struct run_start start = {facts->start.process.run, facts->start.process.started_ns, .git_dirty = -1};
  /* A later process may have started in some other repository, so only the first speaks for the run. */
  if (!sql_number(database, "run_by_name", start.name)) {
    start.git_commit = facts->start.git_commit;
    start.git_branch = facts->start.git_branch;
  }
  int64_t run = run_join(database, &start);
  import->reader.offset = SHARD_FIRST_BATCH;
  import->reader.size = import->reader.whole_bytes;
  shard_replay(database, run, &import->record, facts, &import->remains, &import->reader);
  if (import->reader.error)
    sql_fail(database, "cannot read %s: %s", import->path, strerror(import->reader.error));
  if (import->reader.damaged) add_loss(import, run, "damaged-shard", "was damaged");
  if (import->is_cut_short) add_loss(import, run, "write-failed", "could not be written, as on a full disk");
  if (import->remains.has_lost_guest)
    add_loss(import, run, "unsaved", "was that of a child which could have no shard");
  if (!has_left_unsaved(import) || import->is_cut_short) return;
  struct error how;
  error_set(&how, "was not saved before its abrupt end, since %s", import->remains.unsaved);
  add_loss(import, run, "unsaved", how.message);
}

static bool says_more(struct importer *import) {
  int64_t run = sql_number(import->database, "run_by_name", import->facts.start.process.run);
  return process_says_more(import->database, run, &import->record);
}

static bool has_news(struct importer *import) {
  return (import->facts.loss || !remains_are_blank(&import->remains, &import->facts)) && says_more(import);
}

static bool store(struct importer *import, struct error *error) {
  if (!has_news(import)) return sql_ok(import->database, error);
  sql_begin_writing(import->database);
  if (says_more(import)) write_rows(import);
  return sql_end(import->database, error);
}

/* Not even its run is known, so it counts against all earlier ones. */
static bool store_orphan(const struct importer *import, struct error *error) {
  int64_t changed_ns = file_changed_ns(&import->reader.status);
  sql_begin_writing(import->database);
  job_record(import->database, NO_RUN,
             &(struct job){import->record.uid, JOB_UNRECORDED, changed_ns, changed_ns, NULL});
  return sql_end(import->database, error);
}

/* Nothing more can be written to it, and the database's own file has what it holds. */
static bool is_spent(const struct importer *import) {
  return import->record.state >= PROCESS_DIED && !import->database->is_copy;
}

static enum import_result set_aside(const struct importer *import, struct error *error) {
  char aside[PATH_MAX];
  bool moved = is_spent(import) && snprintf(aside, sizeof aside, "%s.damaged", import->path) < PATH_MAX &&
               !rename(import->path, aside);
  error_set(error, "the shard %s is damaged, and %s; run its tests again and delete it",
            moved ? aside : import->path,
            import->facts.start.process.run ? "only its intact parts were taken in"
                                            : "nothing in it could be used");
  return IMPORT_BAD_SHARD;
}

static enum import_result take_in(struct importer *import, struct error *error) {
  const struct batch_reader *reader = &import->reader;
  if (reader->error == ENOENT) return IMPORT_DONE; /* another process took it */
  if (reader->error || reader->newer) {
    error_set(error, "cannot take in the shard %s: %s", import->path,
              reader->error ? strerror(reader->error) : "a newer cucov wrote it; upgrade this one");
    return IMPORT_UNREAD;
  }
  bool has_run = import->facts.start.process.run;
  if (has_run ? !store(import, error) : reader->damaged && !store_orphan(import, error))
    return IMPORT_DATABASE_FAILED;
  if (is_spent(import)) remains_remove_rings(&import->facts, import->record.uid);
  if (reader->damaged) return set_aside(import, error);
  if (is_spent(import)) unlink(import->path);
  return IMPORT_DONE;
}

enum import_result shard_import(struct database *database, const char *path, struct error *error) {
  struct importer import = {.database = database, .path = path};
  read_shard(&import, shard_name_process_state(shard_name_uid(path)));
  if (has_called_exec(&import)) {
    forget_shard(&import);
    read_shard(&import, PROCESS_DIED);
  }
  enum import_result result = take_in(&import, error);
  forget_shard(&import);
  return result;
}

static bool is_small_and_dead(const char *path) {
  enum { SMALL_BYTES = 1 << 20 };
  struct stat status;
  return !stat(path, &status) && status.st_size <= SMALL_BYTES &&
         shard_name_process_state(shard_name_uid(path)) == PROCESS_DIED;
}

void shards_store_together(struct database *database, char *const *paths, size_t count) {
  bool is_writing = false;
  for (size_t i = 0; i < count && !database->failed; i++) {
    if (!is_small_and_dead(paths[i])) continue;
    struct importer import = {.database = database, .path = paths[i]};
    read_shard(&import, PROCESS_DIED);
    if (!import.reader.error && !import.reader.newer && import.facts.start.process.run && has_news(&import)) {
      if (!is_writing) sql_begin_writing(database);
      is_writing = true;
      if (says_more(&import)) write_rows(&import);
    }
    forget_shard(&import);
  }
  (is_writing ? sql_end : sql_ok)(database, &(struct error){0});
}

void shard_files_visit(const char *prefix, bool (*visit)(void *context, const char *path, const char *ending),
                       void *context) {
  const char *name = basename(prefix);
  char path[PATH_MAX];
  int folder_size = (int)(name - prefix);
  snprintf(path, sizeof path, "%.*s.", folder_size, prefix);
  DIR *listing = opendir(path);
  for (struct dirent *entry; listing && (entry = readdir(listing));)
    if (!strncmp(entry->d_name, name, strlen(name)) &&
        snprintf(path, sizeof path, "%.*s%s", folder_size, prefix, entry->d_name) < PATH_MAX &&
        !visit(context, path, entry->d_name + strlen(name)))
      break;
  if (listing) closedir(listing);
}

static bool import_if_dead(void *database, const char *path, const char *ending) {
  return !shard_name_is_dead_follower(ending) ||
         shard_import(database, path, &(struct error){0}) != IMPORT_DATABASE_FAILED;
}

/* Such as its workers and death tests. From another container or machine, no command could tell that they are
 * dead. `cucov run` does this itself. */
static void import_dead_followers(struct database *database) {
  SCOPED_FREE char *prefix = getenv("CUCOV_CTEST_FOLDERS") ? NULL : shard_name_prefix(database->path);
  if (prefix) shard_files_visit(prefix, import_if_dead, database);
}

static bool import_own(const char *database_path, const char *path, struct error *error) {
  struct held_signal held = signal_hold(SIGXFSZ); /* from a limit on file size */
  struct database *database = database_open(database_path, DATABASE_COLLECT, error);
  enum import_result result = database ? shard_import(database, path, error) : IMPORT_DATABASE_FAILED;
  if (result == IMPORT_DONE) import_dead_followers(database);
  database_close(database);
  signal_release(&held, true);
  if (result == IMPORT_DATABASE_FAILED)
    error_set(error, "%s. This process's coverage is kept in %s, and the next cucov command takes it in",
              error->message, path);
  return result == IMPORT_DONE;
}

bool shard_finish(struct shard *shard, struct error *error) {
  return shard_end(shard, import_own, error);
}
