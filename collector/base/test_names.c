#include "collector/base/test_names.h"

#include <stdatomic.h>
#include <string.h>

#include "collector/base/environment.h"
#include "collector/base/index.h"
#include "collector/base/output.h"
#include "common/hash.h"

struct named_test {
  struct member member;
  unsigned generation; /* of the shard that `number` and `inexact` speak of */
  uint32_t number;
  bool inexact;
  char variable[]; /* TEST_VARIABLE and its name, so that the environment needs no copy */
};

static struct {
  struct index tests;
  struct named_test *outside;
  LIST(struct named_test *) intervals;
  atomic_uint current, running_number;
} state;

static struct named_test *test_named(const char *name) {
  size_t length = strlen(name);
  struct named_test *test = index_obtain(&state.tests, KEY(hash_bytes(name, length), length),
                                         sizeof *test + sizeof TEST_VARIABLE + length);
  if (test && !*test->variable) stpcpy(stpcpy(test->variable, TEST_VARIABLE), name);
  return test;
}

static struct named_test *test_of(uint32_t interval) {
  return state.intervals.items[interval];
}

bool tests_start(const char *outside_name) {
  state.outside = test_named(outside_name);
  return state.outside && LIST_TRY_ADD(&state.intervals, state.outside);
}

uint32_t tests_interval(void) {
  return atomic_load_explicit(&state.current, memory_order_relaxed);
}

uint32_t tests_running_number(void) {
  return atomic_load_explicit(&state.running_number, memory_order_relaxed);
}

uint32_t tests_number(uint32_t interval) {
  struct named_test *test = test_of(interval);
  if (test->generation != output_generation()) {
    test->generation = output_generation();
    test->number = shard_add_name(output_shard(), test->variable + strlen(TEST_VARIABLE));
    test->inexact = false;
  }
  return test->number;
}

void tests_announce(void) {
  shard_set_default_test(output_shard(), tests_number(tests_interval()));
}

void tests_publish(bool is_own) {
  uint32_t number = tests_number(tests_interval());
  shard_set_running_test(output_shard(), number, is_own);
  state.running_number = number;
}

static void record_that_it_ran(void) {
  if (output_shard() && !output_is_congested())
    shard_add_bits(output_shard(), tests_number(tests_interval()), NULL, 0);
}

void tests_change(const char *name) {
  struct named_test *test = name ? test_named(name) : state.outside;
  environment_pass_test(name && test ? test->variable : NULL);
  if (test == test_of(tests_interval())) return;
  if (!test || !LIST_TRY_ADD(&state.intervals, test)) {
    problem_out_of_memory();
    return;
  }
  state.current++;
  if (name) record_that_it_ran();
  if (output_shard()) tests_publish(true);
}

void tests_mark_inexact(struct intervals range) {
  if (!output_shard()) return;
  for (uint32_t interval = range.first; interval <= range.last; interval++) {
    uint32_t number = tests_number(interval);
    if (!test_of(interval)->inexact) shard_mark_inexact(output_shard(), number);
    test_of(interval)->inexact = true;
  }
}

void tests_credit(struct intervals range, shard_words *words) {
  size_t count = words_tidy(words);
  if (count && output_shard()) {
    bool exact =
        range.first == range.last && !output_is_congested(); /* neighbouring intervals differ in test */
    if (!exact) tests_mark_inexact(range);
    if (!output_is_congested())
      shard_add_bits(output_shard(), exact ? tests_number(range.first) : SHARD_NO_TEST, words->items, count);
  }
  words->count = 0;
}

void tests_finish(void) {
  if (!tests_interval() && output_is_open()) record_that_it_ran();
}
