#include <string.h>

#include "common/text/name_list.h"
#include "tests/unit.h"

static const char *list_of(struct name_list *list, int count, int width) {
  for (int i = 0; i < count; i++) name_list_add(list, "%0*d", width, i);
  return name_list_end(list);
}

TEST(a_list_says_how_many_it_left_out) {
  assert_string_equal(list_of(&(struct name_list){0}, 0, 1), "none");
  assert_string_equal(list_of(&(struct name_list){0}, 2, 1), "0, 1");
  assert_string_equal(strstr(list_of(&(struct name_list){0}, 25, 1), "18"), "18, 19 and 5 more");
  assert_string_equal(strstr(list_of(&(struct name_list){0}, 25, 5000), " and"), " and 22 more");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_list_says_how_many_it_left_out)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
