#include "store/read/origins.h"

bool origins_run_with_all_shards(struct database *database, int64_t run, int64_t *earlier,
                                 struct error *error) {
  *earlier = sql_number(database, "read_run_with_all_shards", run);
  return sql_ok(database, error);
}

bool origins_nestings(struct database *database, int64_t run, const struct activity *activity,
                      nesting_list *nestings, struct error *error) {
  for (sqlite3_stmt *row = sql_rows(database, "read_nestings", run); sql_next(database, row);) {
    struct nesting nesting = {activity_test(activity, sql_text(row, 0)),
                              activity_test(activity, sql_text(row, 1))};
    if (nesting.around && nesting.test) LIST_ADD(nestings, nesting);
  }
  return sql_ok(database, error);
}
