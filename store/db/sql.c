#include "store/db/sql.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const char embedded_statements_sql[];

#define SECTION_MARK "-- name: "

struct prepared {
  const char *name;
  sqlite3_stmt *statement;
};

struct sql_value sql_integer_value(int64_t number) {
  return (struct sql_value){.type = SQLITE_INTEGER, .number = number};
}

struct sql_value sql_text_value(const char *text) {
  return (struct sql_value){.type = text ? SQLITE_TEXT : SQLITE_NULL, .bytes = text};
}

struct sql_value sql_blob(const void *bytes, size_t size) {
  return (struct sql_value){.type = SQLITE_BLOB, .number = (int64_t)size, .bytes = bytes ? bytes : ""};
}

struct sql_value sql_same_value(struct sql_value value) {
  return value;
}

void sql_fail(struct database *database, const char *format, ...) {
  if (database->failed) return;
  database->failed = true;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(database->error.message, sizeof database->error.message, format, arguments);
  va_end(arguments);
}

void sql_fail_as_sqlite_did(struct database *database) {
  const char *path = database->path;
  int system_error = sqlite3_system_errno(database->connection);
  switch (sqlite3_errcode(database->connection)) {
    case SQLITE_BUSY:
      return sql_fail(database,
                      "%s is locked by another program; end that program, or raise CUCOV_LOCK_WAIT (seconds)",
                      path);
    case SQLITE_FULL:
      return sql_fail(database, "cannot write %s: its disk, or that of TMPDIR, is full; free some space",
                      path);
    case SQLITE_READONLY:
      return sql_fail(database, "cannot write %s: it or its folder is read-only", path);
    case SQLITE_NOTADB:
      return sql_fail(database, "%s is not a cucov database; name another with --db or CUCOV_DB", path);
    case SQLITE_CORRUPT:
      return sql_fail(database, "%s is damaged; restore it from a copy, or move it away to start anew", path);
    case SQLITE_ERROR:
      return sql_fail(database, "a query of %s failed: %s", path, sqlite3_errmsg(database->connection));
    case SQLITE_CANTOPEN:
    case SQLITE_IOERR:
      if (system_error) return sql_fail(database, "cannot use %s: %s", path, strerror(system_error));
      if (sqlite3_extended_errcode(database->connection) == SQLITE_IOERR_WRITE)
        return sql_fail(database,
                        "cannot write %s: its disk may be full, or a quota or limit reached; free some space",
                        path);
  }
  sql_fail(database, "cannot use %s: %s", path, sqlite3_errmsg(database->connection));
}

void *sql_need(struct database *database, void *allocated) {
  if (!allocated) sql_fail(database, "out of memory while using %s", database->path);
  return allocated;
}

bool sql_ok(struct database *database, struct error *error) {
  if (!database->failed) return true;
  *error = database->error;
  database->failed = false;
  return false;
}

static const char *find_section(struct database *database, const char *name) {
  char mark[128];
  int length = snprintf(mark, sizeof mark, SECTION_MARK "%s\n", name);
  const char *found = strstr(embedded_statements_sql, mark);
  if (!found) sql_fail(database, "this cucov lacks its statement \"%s\"; please report that", name);
  return found ? found + length : NULL;
}

static sqlite3_stmt *prepare(struct database *database, const char *name) {
  EACH(each, &database->prepared)
    if (each->name == name) return each->statement;
  const char *text = find_section(database, name);
  sqlite3_stmt *statement = NULL;
  if (text && sqlite3_prepare_v2(database->connection, text, -1, &statement, NULL))
    sql_fail_as_sqlite_did(database);
  if (!statement || LIST_TRY_ADD(&database->prepared, (struct prepared){name, statement})) return statement;
  sqlite3_finalize(statement);
  return sql_need(database, NULL);
}

static int bind(sqlite3_stmt *statement, int index, const struct sql_value *value) {
  switch (value->type) {
    case SQLITE_INTEGER:
      return sqlite3_bind_int64(statement, index, value->number);
    case SQLITE_TEXT:
      return sqlite3_bind_text(statement, index, value->bytes, -1, SQLITE_STATIC);
    case SQLITE_BLOB:
      return sqlite3_bind_blob64(statement, index, value->bytes, (uint64_t)value->number, SQLITE_STATIC);
    default:
      return sqlite3_bind_null(statement, index);
  }
}

sqlite3_stmt *sql_start(struct database *database, const struct sql_value *name_and_values, size_t count) {
  sqlite3_stmt *statement = database->failed ? NULL : prepare(database, name_and_values[0].bytes);
  if (!statement) return NULL;
  sqlite3_reset(statement);
  for (size_t i = 1; i < count; i++)
    if (bind(statement, (int)i, &name_and_values[i])) sql_fail_as_sqlite_did(database);
  return database->failed ? NULL : statement;
}

bool sql_next(struct database *database, sqlite3_stmt *statement) {
  if (!statement) return false;
  int result = database->failed ? SQLITE_DONE : sqlite3_step(statement);
  if (result == SQLITE_ROW) return true;
  if (result != SQLITE_DONE) sql_fail_as_sqlite_did(database);
  sqlite3_reset(statement);
  return false;
}

int64_t sql_finish(struct database *database, sqlite3_stmt *statement) {
  while (sql_next(database, statement)) continue;
  return database->failed ? 0 : sqlite3_changes(database->connection);
}

int64_t sql_first_number(struct database *database, sqlite3_stmt *statement) {
  if (!sql_next(database, statement)) return 0;
  int64_t number = sqlite3_column_int64(statement, 0);
  if (sqlite3_reset(statement)) sql_fail_as_sqlite_did(database);
  return number;
}

id_list sql_ids(struct database *database, sqlite3_stmt *statement) {
  id_list ids = {0};
  while (sql_next(database, statement)) SQL_LIST_ADD(database, &ids, sql_integer(statement, 0));
  return ids;
}

const char *sql_text(sqlite3_stmt *row, int column) {
  const char *text = (const char *)sqlite3_column_text(row, column);
  return text ? text : "";
}

void sql_execute(struct database *database, const char *text) {
  if (!database->failed && sqlite3_exec(database->connection, text, NULL, NULL, NULL))
    sql_fail_as_sqlite_did(database);
}

void sql_script(struct database *database, const char *name) {
  const char *section = find_section(database, name);
  if (!section) return;
  const char *next = strstr(section, SECTION_MARK);
  char *text = sql_need(database, next ? strndup(section, (size_t)(next - section)) : strdup(section));
  sql_execute(database, text);
  free(text);
}

void sql_begin_writing(struct database *database) {
  sql_execute(database, "BEGIN IMMEDIATE"); /* a plain BEGIN fails at once when two writers meet */
}

void sql_begin_reading(struct database *database) {
  sql_execute(database, "BEGIN");
}

bool sql_end(struct database *database, struct error *error) {
  EACH(each, &database->prepared) sqlite3_reset(each->statement);
  sql_execute(database, "COMMIT");
  if (database->connection && !sqlite3_get_autocommit(database->connection))
    sqlite3_exec(database->connection, "ROLLBACK", NULL, NULL, NULL);
  return sql_ok(database, error);
}

void sql_forget_statements(struct database *database) {
  EACH(each, &database->prepared) sqlite3_finalize(each->statement);
  database->prepared.count = 0;
}
