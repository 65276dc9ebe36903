#include "store/import/pending.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/must.h"
#include "store/import/import.h"
#include "store/shard/name.h"

typedef LIST(char *) path_list;

static bool is_unrecorded(const char *ending) {
  return !strncmp(ending, UNRECORDED_INFIX, strlen(UNRECORDED_INFIX));
}

/* Adds the files whose names go on, after SHARD_INFIX, with such an ending. */
static void list_files(path_list *paths, const char *database, bool (*is_wanted)(const char *ending)) {
  char *prefix = must(shard_name_prefix(database));
  const char *slash = strrchr(prefix, '/');
  const char *start = slash ? slash + 1 : prefix;
  char *folder = slash ? must_strndup(prefix, (size_t)(start - prefix)) : must_strdup("./");
  DIR *listing = opendir(folder);
  for (struct dirent *entry; listing && (entry = readdir(listing));)
    if (!strncmp(entry->d_name, start, strlen(start)) && is_wanted(entry->d_name + strlen(start)))
      LIST_ADD(paths, must_printf("%s%s", folder, entry->d_name));
  if (listing) closedir(listing);
  free(folder);
  free(prefix);
}

static void free_paths(path_list *paths) {
  EACH(path, paths) free(*path);
  free(paths->items);
}

/* The file is kept until the database has its run. */
static enum import_result unrecorded_import(struct database *database, const char *path,
                                            struct error *error) {
  uint64_t hash = strtoull(strrchr(path, '-') + 1, NULL, 16);
  int64_t run = 0;
  sql_begin_writing(database);
  for (sqlite3_stmt *row = sql_rows(database, "runs_newest_first"); sql_next(database, row);)
    if (unrecorded_hash(sql_text(row, 1)) == hash) run = sql_integer(row, 0);
  if (run)
    sql_do(database, "problem_add", run, "unrecorded",
           "a process could record nothing, so what only it ran shows as missed or not at all; its standard "
           "error has the cause, such as a full disk",
           true);
  if (!sql_end(database, error)) return IMPORT_DATABASE_FAILED;
  if (run) {
    if (!database->is_copy) unlink(path);
    return IMPORT_DONE;
  }
  error_set(error, "a process could record nothing, not even its run; run its tests again, or delete %s",
            path);
  return IMPORT_BAD_SHARD;
}

bool pending_exist(const char *database) {
  path_list paths = {0};
  list_files(&paths, database, shard_name_is_uid);
  free_paths(&paths);
  return paths.count;
}

enum database_mode pending_mode(const char *database, enum database_mode mode) {
  return pending_exist(database) ? mode | DATABASE_MAY_CREATE : mode;
}

enum pending_result pending_take_in(struct database *database, enum pending_choice choice,
                                    const struct observer *observer) {
  path_list paths = {0};
  list_files(&paths, database->path, shard_name_is_uid);
  size_t shard_count = paths.count;
  list_files(&paths, database->path, is_unrecorded); /* last, since a shard may start their run */
  bool all_taken = true;
  enum import_result result = IMPORT_DONE;
  for (size_t i = 0; i < paths.count && result != IMPORT_DATABASE_FAILED; i++) {
    if (choice == PENDING_BUT_RUNNING &&
        shard_name_process_state(shard_name_uid(paths.items[i])) == PROCESS_RUNNING)
      continue;
    observer->progress("taking in shards", i, paths.count);
    struct error error;
    result = (i < shard_count ? shard_import : unrecorded_import)(database, paths.items[i], &error);
    if (result == IMPORT_DONE) continue;
    all_taken = false;
    observer->progress("", 0, 0);
    if (result == IMPORT_BAD_SHARD)
      observer->warn("%s", error.message);
    else
      observer->warn("%s. It lacks the results in %s" SHARD_INFIX
                     "*, which are kept for the next cucov command",
                     error.message, database->path);
  }
  observer->progress("", 0, 0);
  free_paths(&paths);
  if (result == IMPORT_DATABASE_FAILED) return PENDING_DATABASE_FAILED;
  return all_taken ? PENDING_TAKEN : PENDING_BAD_SHARD;
}
