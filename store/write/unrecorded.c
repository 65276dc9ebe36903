#include "store/write/unrecorded.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/hash.h"
#include "store/shard/name.h"

static uint64_t hash_of_run(const char *name) {
  return hash_bytes(name, strlen(name));
}

void unrecorded_leave(const char *database, const char *run) {
  char *prefix = shard_name_prefix(database);
  char *path = NULL;
  if (prefix && asprintf(&path, "%s" UNRECORDED_INFIX "%" PRIx64, prefix, hash_of_run(run)) >= 0) {
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor >= 0) close(descriptor);
    free(path);
  }
  free(prefix);
}

enum import_result unrecorded_import(struct database *database, const char *path, struct error *error) {
  uint64_t hash = strtoull(strrchr(path, '-') + 1, NULL, 16);
  int64_t run = 0;
  sql_begin_writing(database);
  for (sqlite3_stmt *row = sql_rows(database, "runs_newest_first"); sql_next(database, row);)
    if (hash_of_run(sql_text(row, 1)) == hash) run = sql_integer(row, 0);
  if (run)
    sql_do(database, "problem_add", run, "unrecorded",
           "a process could record nothing, so what only it ran shows as missed or not at all; its standard "
           "error has the cause, such as a full disk",
           true);
  if (!sql_end(database, error)) return IMPORT_DATABASE_FAILED;
  if (run) {
    unlink(path);
    return IMPORT_DONE;
  }
  error_set(error, "a process could record nothing, not even its run; run its tests again, or delete %s",
            path);
  return IMPORT_BAD_SHARD;
}
