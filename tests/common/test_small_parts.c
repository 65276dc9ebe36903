/* The modules of common/ that need only a test or two. */
#include <stdlib.h>
#include <string.h>

#include "common/binary/arch.h"
#include "common/binary/demangle.h"
#include "common/buffer.h"
#include "common/map.h"
#include "common/text/table.h"
#include "tests/unit.h"

TEST(a_map_agrees_with_an_array) {
  enum { KEYS = 3000 };
  static int64_t expected[KEYS];
  struct map map = {0};
  unsigned seed = 1;
  for (int64_t value = 1; value < 4 * KEYS; value++) {
    uint64_t key = rand_r(&seed) % KEYS;
    assert_int_equal(map_get(&map, key << 32), expected[key]);
    assert_non_null(map_set(&map, key << 32, expected[key] = value));
  }
  map_free(&map);
}

static void assert_demangles(const char *symbol, const char *start) {
  char *name = demangle(symbol);
  assert_int_equal(strncmp(name, start, strlen(start)), 0);
  free(name);
}

TEST(kernels_are_demangled_however_long_their_names) {
  assert_demangles("_ZN2ns4sortIfEEvPT_", "void ns::sort<float>(float*)");
  char *plain = demangle("f");
  assert_string_equal(plain, "f");
  free(plain);
  struct buffer symbol = {0};
  buffer_add_text(&symbol, "_ZN3cub4ScanI");
  for (int i = 0; i < 2000; i++) buffer_add_text(&symbol, "i");
  buffer_add_text(&symbol, "EEvv");
  assert_demangles(symbol.data, "cub::Scan<");
  buffer_free(&symbol);
}

TEST(a_gpu_prefers_the_newest_and_most_specific_target_that_it_can_run) {
  assert_true(arch_is_chosen("sm_75", "sm_100", 90));
  assert_true(arch_is_chosen("sm_90", "sm_89", 90));
  assert_false(arch_is_chosen("sm_89", "sm_90", 90));
  assert_false(arch_is_chosen("sm_90", "sm_90a", 90));
  assert_true(arch_is_chosen("sm_100f", "sm_100f", 103));
  assert_false(arch_is_chosen("sm_90", "sm_90", 89));
  assert_false(arch_is_chosen("sm_90a", "sm_90a", 100));
  assert_false(arch_is_chosen("sm_100f", "sm_100f", 120));
}

TEST(a_table_aligns_numbers_right_and_spells_out_control_characters) {
  static const char *const cells[] = {"name", "n", "é\033", "5", "b", "100"};
  struct table table = {0};
  for (size_t i = 0; i < LENGTH(cells); i++) {
    table_add(&table, "%s", cells[i]);
    if (i % 2) table_end_row(&table);
  }
  char *text = NULL;
  size_t size = 0;
  FILE *out = open_memstream(&text, &size);
  table_print(&table, out);
  fclose(out);
  assert_string_equal(text,
                      "name     n\n"
                      "é\\x1b    5\n"
                      "b      100\n");
  free(text);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_map_agrees_with_an_array),
      cmocka_unit_test(kernels_are_demangled_however_long_their_names),
      cmocka_unit_test(a_gpu_prefers_the_newest_and_most_specific_target_that_it_can_run),
      cmocka_unit_test(a_table_aligns_numbers_right_and_spells_out_control_characters)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
