#include <string.h>

#include "store/db/database.h"
#include "store/db/migrate.h"
#include "store/runs/runs.h"
#include "tests/store/scratch.h"

static struct database *database_with_a_run(void) {
  struct error error;
  struct database *database = database_open("cucov.db", DATABASE_WRITE, &error);
  assert_non_null(database);
  assert_true(run_record(database, &(struct run_start){.name = "kept"}, NULL, 0, &error));
  sql_execute(database,
              "CREATE VIEW mine AS SELECT name FROM runs; CREATE TRIGGER its INSTEAD OF DELETE ON mine BEGIN "
              "SELECT 1; END");
  return database;
}

static bool upgrade_with(struct database *database, const char *step) {
  const char *steps[16];
  memcpy(steps, current_format.steps, current_format.version * sizeof *steps);
  steps[current_format.version] = step;
  struct error error;
  return format_upgrade(database, &(struct format){current_format.version + 1, steps, current_format.views},
                        &error);
}

static bool can_run(struct database *database, const char *text) {
  struct error error;
  sql_execute(database, text);
  return sql_ok(database, &error);
}

TEST(an_upgrade_keeps_the_data_and_a_users_own_view_and_then_this_cucov_refuses_the_file) {
  struct database *database = database_with_a_run();
  assert_true(upgrade_with(database, "ALTER TABLE run ADD COLUMN new; ALTER TABLE run RENAME new TO added"));
  assert_true(can_run(database, "SELECT added FROM run; SELECT * FROM mine; DELETE FROM mine"));
  assert_int_equal(sql_number(database, "run_by_name", "kept"), 1);
  database_close(database);
  struct error error;
  assert_null(database_open("cucov.db", DATABASE_READ, &error));
  assert_non_null(strstr(error.message, "newer cucov"));
}

TEST(an_upgrade_that_fails_half_way_changes_nothing) {
  struct database *database = database_with_a_run();
  assert_false(upgrade_with(database, "DELETE FROM run; SELECT * FROM absent"));
  assert_int_equal(sql_number(database, "format_version"), current_format.version);
  assert_int_equal(sql_number(database, "run_by_name", "kept"), 1);
  assert_true(can_run(database, "SELECT * FROM launches"));
  database_close(database);
}

TEST(a_failure_stops_what_follows_and_undoes_the_transaction) {
  struct database *database = database_with_a_run();
  sql_begin_writing(database);
  assert_int_equal(run_join(database, &(struct run_start){.name = "undone"}), 2);
  sql_fail(database, "first");
  sql_fail(database, "second");
  assert_int_equal(run_join(database, &(struct run_start){.name = "never"}), 0);
  struct error error;
  assert_false(sql_end(database, &error));
  assert_string_equal(error.message, "first");
  assert_int_equal(sql_number(database, "runs_newest_first"), 1);
  database_close(database);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_SCRATCH(an_upgrade_keeps_the_data_and_a_users_own_view_and_then_this_cucov_refuses_the_file),
      IN_SCRATCH(an_upgrade_that_fails_half_way_changes_nothing),
      IN_SCRATCH(a_failure_stops_what_follows_and_undoes_the_transaction)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
