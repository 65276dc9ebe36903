#include "store/db/source_text.h"

#include <string.h>

#include "store/db/file_versions.h"

/* An absolute path says nothing of where its tree began, so each of its tails is tried. */
static bool read_below(const char *root, const char *path, uint64_t hash, struct buffer *contents) {
  if (*path != '/') return file_version_read(root, path, hash, contents);
  for (const char *slash = path; slash; slash = strchr(slash + 1, '/'))
    if (file_version_read(root, slash + 1, hash, contents)) return true;
  return false;
}

/* `folders` holds strings end to end. */
static bool find_source(sqlite3_stmt *file, const char *root, const struct buffer *folders,
                        struct buffer *contents) {
  const char *path = sql_text(file, 0);
  uint64_t hash = sql_integer(file, 1);
  if (root && read_below(root, path, hash, contents)) return true;
  if (*path == '/') return file_version_read("", path, hash, contents);
  if (file_version_read(sql_text(file, 2), path, hash, contents)) return true;
  for (size_t at = 0; at < folders->size; at += strlen(folders->data + at) + 1)
    if (file_version_read(folders->data + at, path, hash, contents)) return true;
  return file_version_read("", path, hash, contents);
}

static bool find_sources(struct database *database, int64_t run, const char *root) {
  struct buffer folders = {0};
  struct buffer contents = {0};
  bool found_any = false;
  for (sqlite3_stmt *row = sql_rows(database, "sources_lacking", run); sql_next(database, row);) {
    if (!folders.size)
      for (sqlite3_stmt *folder = sql_rows(database, "sources_process_folders", run);
           sql_next(database, folder);)
        buffer_add_string(&folders, sql_text(folder, 0));
    if (!find_source(row, root, &folders, &contents)) continue;
    sql_do(database, "source_found", sql_integer(row, 1), sql_blob(contents.data, contents.size));
    found_any = true;
  }
  buffer_free(&folders);
  buffer_free(&contents);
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
