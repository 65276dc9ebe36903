#include "store/db/migrate.h"

#include <stdio.h>

#include "common/buffer.h"

extern const char embedded_tables_sql[], embedded_views_sql[];

/* To change the schema after a release, add schema/upgrade_to_N.sql here; never edit an earlier step.
 * A new database takes every step, so it cannot differ from an upgraded one. */
static const char *const steps[] = {embedded_tables_sql};

const struct format current_format = {sizeof steps / sizeof *steps, steps, embedded_views_sql};

bool format_check(const struct format *format, const char *path, int64_t application_id, int64_t version,
                  struct error *error) {
  if (application_id != FORMAT_APPLICATION_ID || version < 1)
    return failure(error, "%s is not a cucov database; name another with --db or CUCOV_DB", path);
  if (version > format->version)
    return failure(error, "%s is from a newer cucov (format %lld; this one reads up to %d); upgrade cucov",
                   path, (long long)version, format->version);
  return true;
}

/* 0 for an empty file. */
static int64_t read_version(struct database *database, const struct format *format) {
  int64_t version = sql_number(database, "format_version");
  if (!version && !sql_number(database, "format_object_count")) return 0;
  struct error error;
  if (!format_check(format, database->path, sql_number(database, "format_application_id"), version, &error))
    sql_fail(database, "%s", error.message);
  return version;
}

/* Only those that `views` makes again: users may have added their own. */
static void drop_views(struct database *database, const char *views) {
  struct buffer script = {0};
  for (sqlite3_stmt *row = sql_rows(database, "format_view_drops", views); sql_next(database, row);)
    buffer_add_text(&script, sql_text(row, 0));
  if (script.failed) sql_need(database, NULL);
  sql_execute(database, buffer_text(&script));
  buffer_free(&script);
}

static void take_steps(struct database *database, const struct format *format, int64_t version) {
  drop_views(database, format->views);
  for (; version < format->version && !database->failed; version++)
    sql_execute(database, format->steps[version]);
  sql_execute(database, format->views);
  char stamp[96];
  snprintf(stamp, sizeof stamp, "PRAGMA application_id = %d; PRAGMA user_version = %d", FORMAT_APPLICATION_ID,
           format->version);
  sql_execute(database, stamp);
}

bool format_upgrade(struct database *database, const struct format *format, struct error *error) {
  sql_begin_reading(database);
  int64_t version = read_version(database, format);
  if (!sql_end(database, error)) return false;
  if (version == format->version) return true;
  /* An empty file has nothing to lose, and the first results to follow bring it to the disk. */
  if (!version) sql_script(database, "connection_without_waiting_for_disk");
  sql_begin_writing(database);
  version = read_version(database, format); /* another process may have got the lock first */
  if (version != format->version) take_steps(database, format, version);
  if (!sql_end(database, error)) return false;
  sql_script(database, "connection_settings");
  return sql_ok(database, error);
}
