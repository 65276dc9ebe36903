#include "common/list.h"
#include "common/text/glob.h"
#include "tests/unit.h"

#define PATH "lib/third_party/dep.h"
#define ABSOLUTE "/home/tester/app/" PATH

TEST(a_glob_names_a_file_or_a_folder_above_it) {
  const char *globs[] = {PATH,    "*.h",         "lib", "./lib/", "*/third_party", "l?b/*_party//",
                         "*/app", "/home/*/app", "/"};
  for (size_t i = 0; i < LENGTH(globs); i++) assert_true(glob_matches(globs[i], PATH, ABSOLUTE));
  assert_true(glob_matches("a[1].cu", "a[1].cu", NULL));
}

TEST(a_glob_matches_neither_part_of_a_name_nor_by_chance_above_the_root) {
  const char *globs[] = {"", "li", "dep.h", "third_party", "*test*", "*app", "/home/test"};
  for (size_t i = 0; i < LENGTH(globs); i++) assert_false(glob_matches(globs[i], PATH, ABSOLUTE));
}

TEST(colons_separate_globs) {
  assert_true(glob_list_matches("src::lib:x", PATH, NULL));
  assert_true(glob_list_matches("a:b.cu", "a:b.cu", NULL));
  assert_false(glob_list_matches(":src:", ABSOLUTE, ABSOLUTE));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_glob_names_a_file_or_a_folder_above_it),
      cmocka_unit_test(a_glob_matches_neither_part_of_a_name_nor_by_chance_above_the_root),
      cmocka_unit_test(colons_separate_globs)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
