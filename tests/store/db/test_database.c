#include "store/db/database.h"
#include "tests/unit.h"

TEST(a_lock_wait_that_is_no_number_of_seconds_is_the_default) {
  assert_int_equal((int)database_lock_wait_ms("0"), 0);
  assert_int_equal((int)database_lock_wait_ms("2.5"), 2500);
  static const char *const wrong[] = {NULL, "", "soon", "3 minutes", "-1"};
  for (size_t i = 0; i < LENGTH(wrong); i++) assert_int_equal((int)database_lock_wait_ms(wrong[i]), 10000);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_lock_wait_that_is_no_number_of_seconds_is_the_default)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
