#include "store/runs/file_versions.h"

#include "common/system/source_finder.h"

static int64_t newest_version(struct database *database, int64_t run, int64_t any_version) {
  int64_t newest = 0;
  for (sqlite3_stmt *row = sql_rows(database, "versions_last_seen_first", run, any_version);
       sql_next(database, row);) {
    struct source_search search = {sql_text(row, 1), .hash = sql_integer(row, 3)};
    bool is_on_disk = source_find(&search, *search.path == '/' ? NULL : sql_text(row, 2), "");
    buffer_free(&search.text);
    if (!newest || is_on_disk) newest = sql_integer(row, 0);
    if (!is_on_disk) continue;
    sqlite3_reset(row);
    break;
  }
  return newest;
}

void file_versions_choose_newest(struct database *database, int64_t run) {
  id_list disputed = sql_ids(database, sql_rows(database, "versions_disputed", run));
  EACH(file, &disputed) sql_do(database, "version_make_newest", run, newest_version(database, run, *file));
  free(disputed.items);
}
