#include "common/buffer.h"
#include "model/threshold.h"
#include "tests/unit.h"

static bool passes(const char *percent, uint64_t covered, uint64_t missed) {
  struct threshold threshold;
  assert_true(threshold_parse(percent, &threshold));
  return threshold_is_met(threshold, (struct tally){covered, missed, .unmeasured = 5});
}

TEST(a_threshold_is_exact) {
  for (uint64_t covered = 1; covered <= 1000; covered++) {
    struct buffer text = {0};
    buffer_printf(&text, "%d.%d", (int)covered / 10, (int)covered % 10);
    assert_true(passes(text.data, covered, 1000 - covered));
    assert_false(passes(text.data, covered * 1000 - 1, (1000 - covered) * 1000 + 1));
    buffer_free(&text);
  }
  assert_false(passes("66.67%", 2, 1));
  assert_true(passes(".5", 1, 199));
}

TEST(what_is_no_percentage_is_refused) {
  const char *texts[] = {"", ".", "%", "-1", "100.1", "1e2", "nan", "80,5", "80 x", "18446744073709551617"};
  struct threshold threshold;
  for (size_t i = 0; i < LENGTH(texts); i++) assert_false(threshold_parse(texts[i], &threshold));
}

static void expect_percent(uint64_t covered, uint64_t missed, const char *expected) {
  struct percent_text percent = tally_percent((struct tally){covered, missed, .unmeasured = 5});
  assert_string_equal(percent.text, expected);
}

TEST(only_all_reads_as_all_and_only_none_as_none) {
  expect_percent(2, 1, "66.67%");
  expect_percent(999999, 1, "99.99%");
  expect_percent(1, 999999, "0.01%");
  expect_percent(1, 0, "100.00%");
  expect_percent(0, 1, "0.00%");
  expect_percent(0, 0, "n/a");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_threshold_is_exact),
                                     cmocka_unit_test(what_is_no_percentage_is_refused),
                                     cmocka_unit_test(only_all_reads_as_all_and_only_none_as_none)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
