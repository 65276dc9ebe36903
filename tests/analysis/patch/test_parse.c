#include <string.h>

#include "analysis/patch/apply.h"
#include "analysis/patch/names.h"
#include "common/scoped.h"
#include "tests/analysis/random.h"
#include "tests/unit.h"

#define HUNK "@@ -1,2 +1,2 @@\n same\n-old\n+new\n"

static bool parse(const char *text, struct patch *patch, struct error *error) {
  return patch_parse("p", (struct span){text, strlen(text)}, patch, error);
}

static void expect_paths(const char *text, const char *old, const char *new) {
  struct patch patch;
  struct error error;
  assert_true(parse(text, &patch, &error));
  assert_int_equal(patch.files.count, 1);
  char **paths = patch.files.items[0].path;
  assert_string_equal(paths[PATCH_OLD] ? paths[PATCH_OLD] : "", old);
  assert_string_equal(paths[PATCH_NEW] ? paths[PATCH_NEW] : "", new);
  patch_free(&patch);
}

TEST(reads_the_names_that_tools_write) {
  expect_paths("--- a/x.cu\n+++ b/x.cu\n" HUNK, "x.cu", "x.cu");
  expect_paths("--- a/x.cu\n+++ a/x.cu\n" HUNK, "a/x.cu", "a/x.cu");
  expect_paths("--- old/s/x.cu\t2020-01-02 03:04:05\n+++ new/s/x.cu  2020-01-02 03:04:05\n" HUNK, "s/x.cu",
               "s/x.cu");
  expect_paths("Index: x.cu\n====\n--- x.cu\t(revision 3)\n+++ x.cu\t(working copy)\n" HUNK, "x.cu", "x.cu");
  expect_paths("--- \"a/\\303\\251\\t.cu\"\n+++ \"b/\\303\\251\\t.cu\"\n" HUNK, "\303\251\t.cu",
               "\303\251\t.cu");
  expect_paths("--- /dev/null\n+++ b/x.cu\n@@ -0,0 +1 @@\n+new\n", "", "x.cu");
  expect_paths("diff --git a/x y b/z\nrename from x y\nrename to z\n", "x y", "z");
  expect_paths("diff --git a/x b/x\ndeleted file mode 100644\n", "x", "");
}

TEST(a_quoted_name_ends_with_its_text_if_it_is_not_closed) {
  const char *cases[][2] = {{"\"abc", "ab"}, {"\"a\\101", "a\\"}};
  for (size_t i = 0; i < LENGTH(cases); i++) {
    char *name = patch_name_read((struct span){cases[i][0], 3});
    assert_string_equal(name, cases[i][1]);
    free(name);
  }
}

TEST(lines_that_look_like_headers_stay_in_their_hunk) {
  struct patch patch;
  struct error error;
  assert_true(
      parse("--- x\n+++ x\n@@ -7 +9 @@\n--- i;\n\\ No newline at end of file\n+++ i;\n", &patch, &error));
  assert_int_equal(patch.files.count, 1);
  assert_int_equal(patch.files.items[0].lines.count, 2);
  assert_int_equal(patch.files.items[0].lines.items[0].number[PATCH_OLD], 7);
  assert_int_equal(patch.files.items[0].lines.items[1].number[PATCH_NEW], 9);
  patch_free(&patch);
}

TEST(a_damaged_patch_is_refused_with_its_line) {
  const char *cases[][2] = {{"--- x\n+++ x\n@@ -1,2 +1,2 @@\n same\n", "line 5: the hunk is shorter"},
                            {"--- x\n+++ x\n" HUNK "+more\n", "line 7: the hunk is longer"},
                            {HUNK, "line 1: no file is named"},
                            {"--- x\n+++ x\n@@@ -1 -1 +1 @@@\n", "line 3: this is not the header"},
                            {"--- x\n+++ x\n@@ -99999999999 +1 @@\n", "line 3"},
                            {"2c2\n< old\n---\n> new\n", "not a unified diff"}};
  for (size_t i = 0; i < LENGTH(cases); i++) {
    struct patch patch;
    struct error error;
    assert_false(parse(cases[i][0], &patch, &error));
    assert_non_null(strstr(error.message, cases[i][1]));
    patch_free(&patch);
  }
}

TEST(a_patch_makes_each_side_of_the_other) {
  const char *cases[][3] = {{"@@ -0,0 +1 @@\n+a\n@@ -2 +2,0 @@\n-c\n", "b\nc\nd\n", "a\nb\nd\n"},
                            {"@@ -1,2 +1,3 @@\n a\r\n-b\r\n+c\r\n+\r\n", "a\r\nb\r\n", "a\r\nc\r\n\r\n"},
                            {"@@ -1,0 +2 @@\n+b\n", "a\n", "a\nb\n"}};
  for (size_t i = 0; i < LENGTH(cases) * 2; i++) {
    SCOPED_FREE char *text = must_printf("--- x\n+++ x\n%s", cases[i / 2][0]);
    SCOPED(patch_free) struct patch patch;
    SCOPED(buffer_free) struct buffer other = {0};
    assert_true(parse(text, &patch, &(struct error){0}));
    const char *from = cases[i / 2][1 + i % 2];
    assert_true(patch_apply(patch.files.items, i % 2, (struct span){from, strlen(from)}, &other));
    assert_string_equal(buffer_text(&other), cases[i / 2][2 - i % 2]);
  }
}

TEST(any_bytes_are_read_or_refused_with_a_reason) {
  static const char whole[] =
      "diff --git \"a/x\\1\" b/y\nrename from x\n--- a/x\n+++ b/y\n" HUNK "--- z\n+++ z\n" HUNK;
  static const char bytes[] = "\n\"\\@-+ ,019/\t\033[m";
  for (uint64_t round = 0; round < 20000; round++) {
    uint64_t seed = round;
    char text[sizeof whole];
    memcpy(text, whole, sizeof text);
    for (int i = 0; i < 3; i++)
      text[random_below(&seed, sizeof text)] = bytes[random_below(&seed, sizeof bytes)];
    struct patch patch;
    struct error error = {""};
    bool ok = patch_parse("p", (struct span){text, sizeof text - random_below(&seed, 40)}, &patch, &error);
    assert_true(ok ? patch.files.count > 0 : error.message[0] == 'p');
    SCOPED(buffer_free) struct buffer other = {0};
    if (ok) patch_apply(patch.files.items, round % 2, (struct span){"same\nold\nnew", 12}, &other);
    patch_free(&patch);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_patch_makes_each_side_of_the_other),
                                     cmocka_unit_test(reads_the_names_that_tools_write),
                                     cmocka_unit_test(a_quoted_name_ends_with_its_text_if_it_is_not_closed),
                                     cmocka_unit_test(lines_that_look_like_headers_stay_in_their_hunk),
                                     cmocka_unit_test(a_damaged_patch_is_refused_with_its_line),
                                     cmocka_unit_test(any_bytes_are_read_or_refused_with_a_reason)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
