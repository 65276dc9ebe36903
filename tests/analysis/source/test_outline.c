#include <stdlib.h>
#include <string.h>

#include "analysis/source/outline.h"
#include "common/hash.h"
#include "common/must.h"
#include "tests/unit.h"

static void expect_blanked(const char *code, const char *expected, bool is_closed) {
  struct blanked_text text = outline_blank(code, strlen(code), BLANK_COMMENTS_AND_LITERALS);
  assert_int_equal(text.is_closed, is_closed);
  assert_string_equal(text.copy, expected);
  blanked_text_free(&text);
}

TEST(comments_and_literals_hide_their_braces) {
  expect_blanked("a // {\nb /* }\n*/ c", "a     \nb     \n   c", true);
  expect_blanked("f(\"\\\"{\", '}', 1'000);", "f(\"   \", ' ', 1'000);", true);
  expect_blanked("R\"x()\"})x\";", "R         ;", true);
  expect_blanked("// {\r} /*\r*/", "    \r}   \r  ", true);
  expect_blanked("a /* b", "a     ", false);
}

static struct span span_from(const char *text) {
  return (struct span){text, strlen(text)};
}

TEST(only_what_is_clearly_no_declaration_is_taken_for_none) {
  const char *declarations[] = {"int x;",       "a::b *p;",          "DECLARE(x);",
                                "int (*x)[2];", "alignas(8) int x;", "f(); T<U> x;"};
  const char *others[] = {"f(g(x));", "a::f();", "x = 1;", "x *= 2;", "x << 1;", "return x;"};
  for (size_t i = 0; i < LENGTH(declarations); i++)
    assert_true(outline_of(span_from(declarations[i])).may_declare);
  for (size_t i = 0; i < LENGTH(others); i++) assert_false(outline_of(span_from(others[i])).may_declare);
}

TEST(the_cases_of_an_inner_switch_are_no_way_into_a_block) {
  const char *entered[] = {"f(); case 1: }", "{ case 1: f(); } }", "switch (x) { again: f(); } }",
                           "switch (x) { case 1: f(); } default: }"};
  const char *closed[] = {"f(); } case 1:", "switch (x) { case 1: f(); default: g(); } }",
                          "x = a ? b : c; }"};
  for (size_t i = 0; i < LENGTH(entered); i++)
    assert_true(outline_has_label_in_block(span_from(entered[i]), 0));
  for (size_t i = 0; i < LENGTH(closed); i++)
    assert_false(outline_has_label_in_block(span_from(closed[i]), 0));
}

TEST(only_comments_and_layout_leave_the_meaning) {
  const char *same[][2] = {
      {"int f(int*a){return-1;}", "// Why.\nint f(int *a) {\n  return -1; /* so */\n}\n"},
      {"#define A 1 // one\nb;", "\n#define  A   1\r\n\r\nb;"},
      {"CHECK(a, b);", "CHECK(a,\n      b);"}};
  const char *other[][2] = {{"a + +b", "a ++b"},
                            {"int a", "inta"},
                            {"L \"x\"", "L\"x\""},
                            {"\"a b\"", "\"a  b\""},
                            {"\"// a\"", "\"// b\""},
                            {"R\"(a\n b)\"", "R\"(a\nb)\""},
                            {"#define F(x) x", "#define F (x) x"},
                            {"#define A\nb", "#define A b"},
                            {"#define A\nb", "#define A /*\n*/ b"},
                            {"#define A \\\nb", "#define A \\\n\nb"},
                            {"a // c\nb", "a // c\\\nb"},
                            {"a", "a /*"},
                            {"a // c\nb", "a // c\\ \nb"},
                            {"a // c\nb", "a // c?\?/\nb"},
                            {"/* b; /* */", "/* *\\\n/ b; /* */"},
                            {"assert(a+b);", "assert(a + b);"},
                            {"NAME(a+b)", "NAME(a + b)"},
                            {"int a = __LINE__;", "\nint a = __LINE__;"}};
  for (size_t i = 0; i < LENGTH(same); i++)
    assert_int_equal(outline_meaning(span_from(same[i][0])), outline_meaning(span_from(same[i][1])));
  for (size_t i = 0; i < LENGTH(other); i++)
    if (outline_meaning(span_from(other[i][0])) == outline_meaning(span_from(other[i][1])))
      fail_msg("%s", other[i][1]);
}

TEST(an_odd_splice_at_the_very_start_makes_a_text_literal) {
  struct span text = span_from("\\ \nint a;");
  assert_int_equal(outline_meaning(text), hash_span(text));
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(only_comments_and_layout_leave_the_meaning),
                                     cmocka_unit_test(an_odd_splice_at_the_very_start_makes_a_text_literal),
                                     cmocka_unit_test(comments_and_literals_hide_their_braces),
                                     cmocka_unit_test(only_what_is_clearly_no_declaration_is_taken_for_none),
                                     cmocka_unit_test(the_cases_of_an_inner_switch_are_no_way_into_a_block)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
