#include "store/import/pending.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/must.h"
#include "common/scoped.h"
#include "common/system/file.h"
#include "store/import/import.h"
#include "store/runs/jobs.h"
#include "store/shard/name.h"

enum { SHARDS_TOGETHER = 32 };

typedef LIST(char *) path_list;

static bool add_if_shard(void *paths, const char *path, const char *ending) {
  if (shard_name_is_uid(ending)) LIST_ADD((path_list *)paths, must_strdup(path));
  return true;
}

static bool add_if_marker(void *paths, const char *path, const char *ending) {
  if (marker_parse(ending, &(struct marker){0})) LIST_ADD((path_list *)paths, must_strdup(path));
  return true;
}

static void list_shards(path_list *paths, const char *database) {
  SCOPED_FREE char *prefix = must(shard_name_prefix(database));
  shard_files_visit(prefix, add_if_shard, paths);
}

static void list_markers(path_list *paths, const char *database) {
  SCOPED_FREE char *prefix = must(shard_name_prefix(database)), *spare = marker_spare_prefix(database);
  shard_files_visit(prefix, add_if_marker, paths);
  if (spare) shard_files_visit(spare, add_if_marker, paths);
}

static void free_paths(path_list *paths) {
  EACH(path, paths) free(*path);
  free(paths->items);
}

static enum import_result marker_import(struct database *database, const char *path, struct error *error) {
  struct marker marker;
  struct stat status;
  if (stat(path, &status) || !marker_parse(shard_name_uid(path), &marker))
    return IMPORT_DONE; /* another process took it */
  marker.time_ns = file_changed_ns(&status);
  sql_begin_writing(database);
  job_record_marker(database, &marker);
  if (!sql_end(database, error)) return IMPORT_DATABASE_FAILED;
  if (!database->is_copy) unlink(path);
  return IMPORT_DONE;
}

bool pending_exist(const char *database) {
  path_list paths = {0};
  list_shards(&paths, database);
  list_markers(&paths, database);
  free_paths(&paths);
  return paths.count;
}

enum database_mode pending_mode(const char *database, enum database_mode mode) {
  return pending_exist(database) ? mode | DATABASE_MAY_CREATE : mode;
}

bool pending_take_in(struct database *database, enum pending_choice choice, const struct observer *observer) {
  path_list paths = {0};
  if (choice != PENDING_MARKERS) list_shards(&paths, database->path);
  size_t shard_count = paths.count;
  list_markers(&paths, database->path); /* last, since a shard knows more of a run that it starts */
  enum import_result result = IMPORT_DONE;
  for (size_t i = 0; i < paths.count && result != IMPORT_DATABASE_FAILED; i++) {
    if (i % SHARDS_TOGETHER == 0 && i + SHARDS_TOGETHER <= shard_count)
      shards_store_together(database, paths.items + i, SHARDS_TOGETHER);
    if (choice == PENDING_BUT_RUNNING &&
        shard_name_process_state(shard_name_uid(paths.items[i])) == PROCESS_RUNNING)
      continue;
    observer->progress("taking in shards", i, paths.count);
    struct error error;
    result = (i < shard_count ? shard_import : marker_import)(database, paths.items[i], &error);
    if (result == IMPORT_DONE) continue;
    database->lacks_results |= result != IMPORT_BAD_SHARD;
    observer->progress("", 0, 0);
    if (result != IMPORT_DATABASE_FAILED)
      observer->warn("%s", error.message);
    else
      observer->warn("%s. It lacks the results in %s" SHARD_INFIX
                     "*, which are kept for the next cucov command",
                     error.message, database->path);
  }
  observer->progress("", 0, 0);
  free_paths(&paths);
  if (result == IMPORT_DATABASE_FAILED) return false;
  database->lacks_results |= !jobs_settle(database);
  return true;
}
