#include "store/db/migrate.h"

#include <stdio.h>

#include "common/buffer.h"
#include "store/shard/database_header.h"

extern const char embedded_tables_sql[], embedded_upgrade_to_2_sql[], embedded_views_sql[];

/* A change of the schema goes into the last step until that is released, and then into a new one.
 * A new database takes every step, so it cannot differ from an upgraded one. */
static const char *const steps[] = {embedded_tables_sql, embedded_upgrade_to_2_sql};

const struct format current_format = {LENGTH(steps), steps, embedded_views_sql};

bool format_is_known(const struct format *format, const char *path, int64_t version, struct error *error) {
  return version <= format->version ||
         failure(error, "%s is from a newer cucov (format %lld; this one reads up to %d); upgrade cucov",
                 path, (long long)version, format->version);
}

int64_t format_read(struct database *database, const struct format *format) {
  int64_t version = sql_number(database, "format_version");
  if (!version && !sql_number(database, "format_object_count")) return 0;
  struct error error;
  bool is_ours = version > 0 && sql_number(database, "format_application_id") == DATABASE_APPLICATION_ID;
  if (!(is_ours ? format_is_known(format, database->path, version, &error)
                : database_refuse_foreign(database->path, &error)))
    sql_fail(database, "%s", error.message);
  return version;
}

static struct buffer script_of(struct database *database, sqlite3_stmt *row) {
  struct buffer script = {0};
  while (sql_next(database, row)) buffer_add_text(&script, sql_text(row, 0));
  if (script.failed) sql_need(database, NULL);
  return script;
}

/* Users' own views are out of the way meanwhile, as SQLite alters no table while a view is broken. */
static void take_steps(struct database *database, const struct format *format, int64_t version) {
  struct buffer before = script_of(database, sql_rows(database, "format_view_drops"));
  struct buffer after = script_of(database, sql_rows(database, "format_users_views", format->views));
  sql_execute(database, buffer_text(&before));
  for (; version < format->version; version++) sql_execute(database, format->steps[version]);
  sql_execute(database, format->views);
  sql_execute(database, buffer_text(&after));
  buffer_free(&before);
  buffer_free(&after);
  char stamp[96];
  snprintf(stamp, sizeof stamp, "PRAGMA application_id = %d; PRAGMA user_version = %d",
           DATABASE_APPLICATION_ID, format->version);
  sql_execute(database, stamp);
}

bool format_upgrade(struct database *database, const struct format *format, struct error *error) {
  sql_begin_writing(database);
  int64_t version = format_read(database, format); /* another process may have got the lock first */
  if (version != format->version && !database->failed) take_steps(database, format, version);
  return sql_end(database, error);
}
