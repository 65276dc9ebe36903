#include <stdlib.h>
#include <string.h>

#include "analysis/diff/line_map.h"
#include "common/buffer.h"
#include "common/must.h"
#include "tests/analysis/random.h"
#include "tests/unit.h"

static uint32_t *map_of(const char *before, const char *after) {
  struct blanked_text old = outline_blank(before, strlen(before), BLANK_COMMENTS),
                      new = outline_blank(after, strlen(after), BLANK_COMMENTS);
  uint32_t *map = line_map(&old, &new);
  bool *taken = must_calloc(new.code.count + 1, sizeof *taken);
  for (uint32_t line = 1; line <= old.code.count; line++) {
    if (!map[line]) continue;
    assert_in_range(map[line], 1, new.code.count);
    assert_false(taken[map[line]]);
    assert_int_equal(line_key(lines_at(&old.code, line)), line_key(lines_at(&new.code, map[line])));
    taken[map[line]] = true;
  }
  free(taken);
  blanked_text_free(&old);
  blanked_text_free(&new);
  return map;
}

#define EXPECT_MAP(before, after, ...)                   \
  do {                                                   \
    const uint32_t expected[] = {0, __VA_ARGS__};        \
    uint32_t *map = map_of(before, after);               \
    assert_memory_equal(map, expected, sizeof expected); \
    free(map);                                           \
  } while (0)

TEST(follows_insertions_deletions_and_rewrites) {
  EXPECT_MAP("a\nb\nc\n", "new\na\nb\nnew\nc\n", 2, 3, 5);
  EXPECT_MAP("a\nb\nc\n", "a\nc\n", 1, 0, 2);
  EXPECT_MAP("a\nb\nc\n", "a\nx\nc\n", 1, 0, 3);
  EXPECT_MAP("a\n", "", 0);
}

TEST(ignores_white_space_line_ends_and_a_byte_order_mark) {
  EXPECT_MAP("f(a,b);\ng();\n", "\xEF\xBB\xBF\tf(a, b);\r\n  g();", 1, 2);
}

TEST(does_not_pair_a_line_with_its_twin_in_a_new_function) {
  EXPECT_MAP("int f() {\nreturn 0;\n}\n", "int g() {\nreturn 0;\n}\nint f() {\nreturn 0;\n}\n", 4, 5, 6);
}

static void expect_line(const char *before, const char *after, uint32_t line, uint32_t expected) {
  struct blanked_text old = outline_blank(before, strlen(before), BLANK_COMMENTS),
                      new = outline_blank(after, strlen(after), BLANK_COMMENTS);
  uint32_t *map = line_map(&old, &new);
  assert_int_equal(map[line], expected);
  free(map);
  blanked_text_free(&old);
  blanked_text_free(&new);
}

TEST(comments_only_tell_equal_statements_apart) {
  expect_line("a();\nb();\n", "a();\n\nb(/* x */); // y\n", 2, 3);
  expect_line("a(); // x\na(); // y\n", "a(); // y\n", 2, 1);
  expect_line("a();\n", "/*\na();\n*/\n", 1, 0);
  expect_line("a(\"//x\");\n", "a(\"//y\");\n", 1, 0);
}

TEST(follows_a_moved_block) {
  EXPECT_MAP("void first() {\none();\n}\nvoid second() {\ntwo();\nthree();\n}\n",
             "void second() {\ntwo();\nthree();\n}\nvoid first() {\none();\n}\n", 5, 6, 7, 1, 2, 3, 4);
}

TEST(finds_every_distinct_line_that_random_edits_left) {
  enum { LINES = 200 };
  for (uint64_t round = 0; round < 200; round++) {
    uint64_t seed = round;
    struct buffer before = {0}, after = {0};
    uint32_t expected[LINES + 1] = {0}, written = 0;
    for (uint32_t line = 1; line <= LINES; line++) {
      bool is_common = !random_below(&seed, 3), is_kept = random_below(&seed, 8);
      uint32_t word = is_common ? random_below(&seed, 3) : 10 + line;
      for (; !random_below(&seed, 6); written++) buffer_printf(&after, "%u\n", random_below(&seed, 6));
      buffer_printf(&before, "%u\n", word);
      if (is_kept) buffer_printf(&after, "%u\n", word);
      written += is_kept;
      if (is_kept && !is_common) expected[line] = written;
    }
    uint32_t *map = map_of(buffer_text(&before), buffer_text(&after));
    for (uint32_t line = 1; line <= LINES; line++)
      if (expected[line]) assert_int_equal(map[line], expected[line]);
    free(map);
    buffer_free(&before);
    buffer_free(&after);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(follows_insertions_deletions_and_rewrites),
                                     cmocka_unit_test(ignores_white_space_line_ends_and_a_byte_order_mark),
                                     cmocka_unit_test(does_not_pair_a_line_with_its_twin_in_a_new_function),
                                     cmocka_unit_test(comments_only_tell_equal_statements_apart),
                                     cmocka_unit_test(follows_a_moved_block),
                                     cmocka_unit_test(finds_every_distinct_line_that_random_edits_left)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
