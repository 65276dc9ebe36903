#include "store/db/query.h"

#include <string.h>

static bool pragma_only_describes(const char *name) {
  static const char *const names[] = {"table_info",  "table_xinfo",     "table_list",
                                      "index_list",  "index_info",      "foreign_key_list",
                                      "quick_check", "integrity_check", "foreign_key_check"};
  for (size_t i = 0; i < LENGTH(names); i++)
    if (!sqlite3_stricmp(name, names[i])) return true;
  return false;
}

/* These count as read-only to sqlite3_stmt_readonly, yet can make files or change settings. */
static int authorize(void *unused, int action, const char *name, const char *value, const char *schema,
                     const char *view) {
  (void)unused, (void)schema, (void)view;
  bool refused = action == SQLITE_ATTACH || action == SQLITE_TRANSACTION || action == SQLITE_SAVEPOINT ||
                 (action == SQLITE_PRAGMA && value && !pragma_only_describes(name));
  return refused ? SQLITE_DENY : SQLITE_OK;
}

static bool holds_statement(struct database *database, const char *text) {
  sqlite3_stmt *statement = NULL;
  bool holds = sqlite3_prepare_v2(database->connection, text, -1, &statement, NULL) || statement;
  sqlite3_finalize(statement);
  return holds;
}

int query_run_parameter(sqlite3_stmt *query) {
  return sqlite3_bind_parameter_index(query, ":run");
}

sqlite3_stmt *query_prepare(struct database *database, const char *text) {
  sql_execute(database, "PRAGMA query_only = ON");
  sqlite3_set_authorizer(database->connection, authorize, NULL);
  sqlite3_stmt *query = NULL;
  const char *rest = "";
  int result = sqlite3_prepare_v2(database->connection, text, -1, &query, &rest);
  const char *reason = sqlite3_errmsg(database->connection);
  if (result == SQLITE_AUTH || (query && !sqlite3_stmt_readonly(query)) || strstr(reason, "cannot modify"))
    sql_fail(database, "query is read-only; to drop runs, use \"cucov prune\"");
  else if (result == SQLITE_ERROR)
    sql_fail(database, "cannot run the query: %s; \"cucov query --help\" lists the views", reason);
  else if (result)
    sql_fail_as_sqlite_did(database);
  else if (!query)
    sql_fail(database, "the query is empty; try \"SELECT * FROM runs\"");
  else if (sqlite3_bind_parameter_count(query) > (query_run_parameter(query) > 0))
    sql_fail(database, "the only parameter that a query can have is :run");
  else if (holds_statement(database, rest))
    sql_fail(database, "query takes one statement; run each on its own");
  if (!database->failed) return query;
  sqlite3_finalize(query);
  return NULL;
}
