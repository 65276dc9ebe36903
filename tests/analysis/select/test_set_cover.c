#include "analysis/select/set_cover.h"
#include "tests/analysis/random.h"
#include "tests/unit.h"

enum { SETS = 12, UNIVERSE = 30 };

static uint32_t union_of(const uint32_t *masks, const bool *chosen, size_t left_out) {
  uint32_t all = 0;
  for (size_t i = 0; i < SETS; i++)
    if (chosen[i] && i != left_out) all |= masks[i];
  return all;
}

TEST(covers_all_keeps_what_was_chosen_and_adds_nothing_needless) {
  for (uint64_t round = 0; round < 1000; round++) {
    uint64_t seed = round;
    uint32_t masks[SETS] = {0}, all = 0;
    struct hit_set sets[SETS] = {0};
    for (size_t i = 0; i < SETS; i++) {
      for (uint32_t member = 0; member < UNIVERSE; member++) {
        if (random_below(&seed, 4)) continue;
        hit_set_add(&sets[i], member);
        masks[i] |= 1U << member;
      }
      all |= masks[i];
    }
    bool chosen[SETS] = {true};
    set_cover(sets, SETS, UNIVERSE, chosen);
    assert_true(chosen[0]);
    assert_int_equal(union_of(masks, chosen, SETS), all);
    for (size_t i = 1; i < SETS; i++)
      if (chosen[i]) assert_int_not_equal(union_of(masks, chosen, i), all);
    for (size_t i = 0; i < SETS; i++) free(sets[i].items);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(covers_all_keeps_what_was_chosen_and_adds_nothing_needless)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
