#include "store/runs/source_text.h"

#include <string.h>

#include "common/system/source_finder.h"

/* `folders` holds strings end to end. */
static bool find_source(struct source_search *search, const char *root, const char *build_root,
                        const struct buffer *folders) {
  if (root && source_find(search, root, build_root)) return true;
  bool found = source_find(search, NULL, build_root);
  for (size_t at = 0; !found && at < folders->size; at += strlen(folders->data + at) + 1)
    found = source_find(search, folders->data + at, build_root);
  return found;
}

static bool find_sources(struct database *database, int64_t run, const char *root) {
  struct buffer folders = {0};
  bool found_any = false;
  for (sqlite3_stmt *row = sql_rows(database, "sources_lacking", run); sql_next(database, row);) {
    if (!folders.size)
      for (sqlite3_stmt *folder = sql_rows(database, "sources_process_folders", run);
           sql_next(database, folder);)
        buffer_add_string(&folders, sql_text(folder, 0));
    struct source_search search = {sql_text(row, 0), .hash = sql_integer(row, 1)};
    bool found = find_source(&search, root, sql_text(row, 2), &folders);
    if (found) sql_do(database, "source_found", search.hash, sql_blob(search.text.data, search.text.size));
    found_any |= found;
    buffer_free(&search.text);
  }
  buffer_free(&folders);
  return found_any;
}

bool sources_store(struct database *database, int64_t run, const char *root, struct error *error) {
  sql_begin_reading(database);
  sql_script(database, "sources_prepare");
  bool found_any = find_sources(database, run, root);
  if (!sql_end(database, error)) return false;
  if (!found_any) return true;
  struct error stays_temporary;
  sql_begin_writing(database);
  sql_script(database, "sources_keep");
  sql_end(database, &stays_temporary);
  return true;
}
