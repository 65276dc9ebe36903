#include "store/db/file_versions.h"

#include "common/file.h"
#include "common/hash.h"

bool file_version_read(const char *folder, const char *path, uint64_t hash, struct buffer *contents) {
  struct buffer whole = {0};
  struct error ignored;
  buffer_printf(&whole, "%s%s%s", folder, *folder ? "/" : "", path);
  buffer_truncate(contents, 0);
  bool found = !whole.failed && file_is_regular(whole.data) && file_read(whole.data, contents, &ignored);
  buffer_free(&whole);
  return found && hash_bytes(contents->data, contents->size) == hash;
}

static int64_t newest_version(struct database *database, int64_t run, int64_t any_version) {
  struct buffer contents = {0};
  int64_t newest = 0;
  for (sqlite3_stmt *row = sql_rows(database, "versions_last_seen_first", run, any_version);
       sql_next(database, row);) {
    const char *path = sql_text(row, 1);
    bool is_on_disk =
        file_version_read(*path == '/' ? "" : sql_text(row, 2), path, sql_integer(row, 3), &contents);
    if (!newest || is_on_disk) newest = sql_integer(row, 0);
    if (!is_on_disk) continue;
    sqlite3_reset(row);
    break;
  }
  buffer_free(&contents);
  return newest;
}

void file_versions_choose_newest(struct database *database, int64_t run) {
  id_list disputed = sql_ids(database, sql_rows(database, "versions_disputed", run));
  EACH(file, &disputed) sql_do(database, "version_make_newest", run, newest_version(database, run, *file));
  free(disputed.items);
}
