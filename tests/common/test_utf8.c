#include <stdlib.h>
#include <string.h>

#include "common/must.h"
#include "common/text/utf8.h"
#include "tests/unit.h"

#define BAD UTF8_REPLACEMENT

TEST(only_bytes_that_are_not_utf8_are_replaced) {
  const char *cases[][2] = {{"\xC3\xA9\xE2\x82\xAC\xF0\x9F\x98\x80", "\xC3\xA9\xE2\x82\xAC\xF0\x9F\x98\x80"},
                            {"x\xE9y", "x" BAD "y"},
                            {"\xC0\xAF", BAD BAD},
                            {"\xED\xA0\x80", BAD BAD BAD},
                            {"\xF4\x90\x80\x80", BAD BAD BAD BAD},
                            {"\xE2\x82", BAD BAD}};
  for (size_t i = 0; i < LENGTH(cases); i++) {
    struct buffer out = {0};
    utf8_add_repaired(&out, cases[i][0], strlen(cases[i][0]));
    assert_string_equal(buffer_text(&out), cases[i][1]);
    buffer_free(&out);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(only_bytes_that_are_not_utf8_are_replaced)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
