/* A connection, and the statements of the .sql files in store/. Those files hold sections like
 *
 *   -- name: find_run
 *   SELECT id FROM run WHERE name = ?1;
 *
 * whose names are unique across the files. Each is prepared once for a connection, when first used.
 *
 * The first failure sets `failed` and makes later calls do nothing, so a caller checks once, with sql_ok. */
#pragma once

#include <sqlite3.h>
#include <stddef.h>
#include <stdint.h>

#include "common/error.h"
#include "common/list.h"

struct database {
  sqlite3 *connection;
  char *path;
  bool failed;
  struct error error;
  bool is_copy;        /* what is written never reaches `path` */
  bool impatient;      /* set while a lock is not worth waiting for */
  bool lacks_results;  /* some wait beside it, and could not be taken in */
  int64_t default_run; /* the one that was taken because none was named, or 0 */
  LIST(struct prepared) prepared;
  struct lock_wait {
    int64_t began_ms, changed_ms, last_change;
  } wait;
};

struct sql_value {
  int type; /* SQLITE_INTEGER, SQLITE_TEXT, SQLITE_BLOB or SQLITE_NULL */
  int64_t number;
  const void *bytes;
};

struct sql_value sql_blob(const void *bytes, size_t size);

/* These take a database, a statement's name as a literal, and up to 16 values for ?1, ?2...: integers,
 * strings and sql_blob(). Strings and blobs are not copied, so they must last until the final row.
 *
 *   sql_do       runs it, and gives the number of rows that it changed
 *   sql_insert   runs it, and gives the id of the row that it added, or 0
 *   sql_number   gives the first column of the first row, or 0 if there is none
 *   sql_rows     gives a statement for sql_next, or NULL after a failure */
#define sql_do(database, ...) sql_finish(database, sql_rows(database, __VA_ARGS__))
#define sql_insert(database, ...) \
  (sql_do(database, __VA_ARGS__) ? sqlite3_last_insert_rowid((database)->connection) : 0)
#define sql_number(database, ...) sql_first_number(database, sql_rows(database, __VA_ARGS__))
#define sql_rows(database, ...) sql_start(database, SQL_ARGUMENTS(__VA_ARGS__))

/* `for (sqlite3_stmt *row = sql_rows(...); sql_next(database, row);)`. To leave early, sqlite3_reset(row). */
bool sql_next(struct database *database, sqlite3_stmt *statement);

/* A column of the current row. Text is "" for NULL, and lasts until the next row. */
const char *sql_text(sqlite3_stmt *row, int column);
#define sql_integer sqlite3_column_int64

/* Runs a section that holds several statements, and takes no values. */
void sql_script(struct database *database, const char *name);

/* Like sql_script, for SQL that is not in those files. */
void sql_execute(struct database *database, const char *text);

/* True if nothing failed. Otherwise it moves the failure to `error`, and later calls work again. */
bool sql_ok(struct database *database, struct error *error);

/* Records a failure of the caller's own, unless there is one already. */
void sql_fail(struct database *database, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Records SQLite's last error, in words that name the way out. */
void sql_fail_as_sqlite_did(struct database *database);

/* Passes `allocated` through, and records a failure if it is NULL. */
void *sql_need(struct database *database, void *allocated);

/* LIST_ADD for code that the collector runs: no memory is a failure of the database. */
#define SQL_LIST_ADD(database, list, ...) \
  (LIST_TRY_ADD(list, __VA_ARGS__) ? (void)0 : (void)sql_need(database, NULL))

typedef LIST(int64_t) id_list;

/* The first column of all rows, for work that would disturb the statement. The caller frees `items`. */
id_list sql_ids(struct database *database, sqlite3_stmt *statement);

/* A transaction for writing, or for reading from one state. sql_end commits, or after a failure rolls back,
 * and is otherwise like sql_ok. */
void sql_begin_writing(struct database *database);
void sql_begin_reading(struct database *database);
bool sql_end(struct database *database, struct error *error);

void sql_forget_statements(struct database *database);

/* ---- What the macros are made of ---- */

struct sql_value sql_integer_value(int64_t number);
struct sql_value sql_text_value(const char *text); /* NULL gives SQL's NULL */
struct sql_value sql_same_value(struct sql_value value);
sqlite3_stmt *sql_start(struct database *database, const struct sql_value *name_and_values, size_t count);
int64_t sql_finish(struct database *database, sqlite3_stmt *statement);
int64_t sql_first_number(struct database *database, sqlite3_stmt *statement);

// clang-format off
#define SQL_1(x) _Generic((x), char *: sql_text_value, const char *: sql_text_value, \
                          struct sql_value: sql_same_value, default: sql_integer_value)(x)
// clang-format on
#define SQL_2(x, ...) SQL_1(x), SQL_1(__VA_ARGS__)
#define SQL_3(x, ...) SQL_1(x), SQL_2(__VA_ARGS__)
#define SQL_4(x, ...) SQL_1(x), SQL_3(__VA_ARGS__)
#define SQL_5(x, ...) SQL_1(x), SQL_4(__VA_ARGS__)
#define SQL_6(x, ...) SQL_1(x), SQL_5(__VA_ARGS__)
#define SQL_7(x, ...) SQL_1(x), SQL_6(__VA_ARGS__)
#define SQL_8(x, ...) SQL_1(x), SQL_7(__VA_ARGS__)
#define SQL_9(x, ...) SQL_1(x), SQL_8(__VA_ARGS__)
#define SQL_10(x, ...) SQL_1(x), SQL_9(__VA_ARGS__)
#define SQL_11(x, ...) SQL_1(x), SQL_10(__VA_ARGS__)
#define SQL_12(x, ...) SQL_1(x), SQL_11(__VA_ARGS__)
#define SQL_13(x, ...) SQL_1(x), SQL_12(__VA_ARGS__)
#define SQL_14(x, ...) SQL_1(x), SQL_13(__VA_ARGS__)
#define SQL_15(x, ...) SQL_1(x), SQL_14(__VA_ARGS__)
#define SQL_16(x, ...) SQL_1(x), SQL_15(__VA_ARGS__)
#define SQL_17(x, ...) SQL_1(x), SQL_16(__VA_ARGS__)
#define SQL_PICK(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, count, ...) count
#define SQL_COUNT(...) SQL_PICK(__VA_ARGS__, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define SQL_VALUES(count, ...) (const struct sql_value[]){SQL_##count(__VA_ARGS__)}, count
#define SQL_EXPANDED_VALUES(...) SQL_VALUES(__VA_ARGS__)
#define SQL_ARGUMENTS(...) SQL_EXPANDED_VALUES(SQL_COUNT(__VA_ARGS__), __VA_ARGS__)
