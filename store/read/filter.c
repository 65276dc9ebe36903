#include "store/read/filter.h"

#include "common/binary/short_name.h"
#include "common/text/name_list.h"

bool filter_picks_launches(const struct launch_filter *filter) {
  return filter->kernel || filter->arch || filter->launch;
}

static void sql_short_name(sqlite3_context *context, int count, sqlite3_value **values) {
  const char *name = count ? (const char *)sqlite3_value_text(*values) : NULL;
  if (name) sqlite3_result_text(context, short_name(name).text, -1, SQLITE_TRANSIENT);
}

sqlite3_stmt *filter_names(struct database *database, int64_t run, enum filter_field field,
                           const char *pattern) {
  static const char *const statements[] = {"filter_tests", "filter_kernels", "filter_archs"};
  static const char *const nouns[] = {"test", "kernel", "architecture"};
  sqlite3_create_function(database->connection, "short_name", 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC, NULL,
                          sql_short_name, NULL, NULL);
  if (pattern && !sql_next(database, sql_rows(database, statements[field], run, pattern))) {
    struct name_list names = {0};
    for (sqlite3_stmt *row = sql_rows(database, statements[field], run, (const char *)NULL);
         sql_next(database, row);)
      name_list_add(&names, "\"%.150s\"",
                    field == FILTER_KERNEL ? short_name(sql_text(row, 0)).text : sql_text(row, 0));
    sql_fail(database, "no %s of this run matches \"%.150s\"; it has %s", nouns[field], pattern,
             name_list_end(&names));
  }
  return sql_rows(database, statements[field], run, pattern);
}

bool launch_run(struct database *database, int64_t launch, int64_t *run, struct error *error) {
  *run = sql_number(database, "filter_run_of_launch", launch);
  if (!*run)
    sql_fail(database, "%s has no launch %lld, or it was pruned; \"cucov launches\" lists them",
             database->path, (long long)launch);
  return sql_ok(database, error);
}
