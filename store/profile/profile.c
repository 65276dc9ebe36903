#include "store/profile/profile.h"

#include <string.h>

#include "common/binary/demangle.h"
#include "common/hash.h"
#include "store/db/database.h"

uint64_t profile_key(const char *kernel, const char *path, const struct site *function,
                     const struct site *site) {
  bool is_outcome = site->kind != SITE_LINE && site->kind != SITE_FUNCTION;
  const uint64_t place[] = {site->line - function->line, site->kind, is_outcome ? site->decision : 0,
                            site->outcome};
  uint64_t key = hash_more_text(hash_kernel_name(0, kernel), basename(path));
  return hash_more(hash_more_text(key, function->text), place, sizeof place);
}

uint64_t profile_key_at(uint64_t key, uint32_t line) {
  return hash_more(key, &line, sizeof line);
}

/* A unit's array goes on past its probes, with the bits that came late: see device/layout.h. */
static int64_t first_late_word(struct database *database, int64_t array) {
  struct notes notes = {0};
  for (sqlite3_stmt *row = sql_rows(database, "profile_notes", array); sql_next(database, row);) {
    const void *bytes = sqlite3_column_blob(row, 0);
    struct notes_blob blob;
    struct error error;
    if (!notes_find(bytes, (size_t)sqlite3_column_bytes(row, 0), &(size_t){0}, &blob) ||
        !notes_decode_head(&blob, &notes, &error))
      sql_fail(database, "%s is damaged: a unit's notes cannot be read", database->path);
  }
  return notes.probe_count / 32;
}

static void add_common(struct database *database, sqlite3_stmt *row, struct profile *profile) {
  const char *kernel = sql_text(row, 2);
  struct site site = {(enum site_kind)sql_integer(row, 5), .line = (uint32_t)sql_integer(row, 4),
                      .decision = (uint64_t)sql_integer(row, 6), .outcome = (uint32_t)sql_integer(row, 7)};
  struct site function = {.line = (uint32_t)sql_integer(row, 8), .text = sql_text(row, 9)};
  uint64_t key = profile_key(kernel, sql_text(row, 3), &function, &site);
  uint64_t at_line = profile_key_at(key, site.line);
  if (map_get(&profile->common, at_line)) return;
  profile->digest += at_line;
  sql_need(database, map_set(&profile->common, at_line, true));
  sql_need(database, map_set(&profile->common, key, true));
  sql_need(database, map_set(&profile->kernels, hash_kernel_name(0, kernel), true));
}

static void read_sites(struct database *database, const char *source, struct profile *profile) {
  const char *name = basename(source);
  int64_t run = sql_number(database, "profile_run", source, name), array = 0, late_word = 0;
  for (sqlite3_stmt *row = sql_rows(database, "profile_sites", run, name); sql_next(database, row);) {
    if (array != sql_integer(row, 0)) late_word = first_late_word(database, array = sql_integer(row, 0));
    int64_t probe = sql_integer(row, 1);
    int64_t late = sql_number(database, "run_word_find", run, array, late_word + probe / 32);
    if (!(late >> (probe & 31) & 1)) add_common(database, row, profile);
  }
}

bool profile_read(const char *database_path, const char *source, struct profile *profile,
                  struct error *error) {
  *profile = (struct profile){0};
  struct database *database = database_open(database_path, DATABASE_READ, error);
  if (!database) return false;
  sql_begin_reading(database);
  read_sites(database, source, profile);
  bool is_read = sql_end(database, error);
  database_close(database);
  if (!is_read) profile_free(profile);
  return is_read;
}

void profile_free(struct profile *profile) {
  map_free(&profile->kernels);
  map_free(&profile->common);
  profile->digest = 0;
}
