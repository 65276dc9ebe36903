#include "store/read_origins.h"

#include <string.h>

bool origins_run_with_all_shards(struct database *database, int64_t run, int64_t *earlier,
                                 struct error *error) {
  *earlier = sql_number(database, "read_run_with_all_shards", run);
  return sql_ok(database, error);
}

/* The name is the command without the program's folder. That may hold spaces, so any slash can end it. */
static const struct test *default_test(const struct activity *activity, const char *command) {
  const struct test *test = activity_test(activity, command);
  for (const char *slash = command; !test && (slash = strchr(slash, '/'));)
    test = activity_test(activity, ++slash);
  return test;
}

bool origins_default_tests(struct database *database, int64_t run, const struct activity *activity,
                           bool *by_default, struct error *error) {
  for (sqlite3_stmt *row = sql_rows(database, "read_commands", run); sql_next(database, row);) {
    const struct test *test = default_test(activity, sql_text(row, 0));
    if (test) by_default[test - activity->tests.items] = true;
  }
  return sql_ok(database, error);
}
