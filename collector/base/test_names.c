#include "collector/base/test_names.h"

#include <stdatomic.h>
#include <string.h>

#include "collector/base/index.h"
#include "collector/base/list.h"
#include "collector/base/output.h"
#include "collector/base/words.h"
#include "common/hash.h"

struct test {
  struct member member;
  unsigned generation; /* of the shard that `number` and `inexact` speak of */
  uint32_t number;
  bool inexact;
  char name[];
};

static struct index tests;
static struct test *outside;
static struct buffer turns; /* struct test *, one for each turn */
static atomic_uint current;

static struct test *test_named(const char *name) {
  size_t length = strlen(name);
  struct test *test = index_obtain(&tests, KEY(hash_bytes(name, length), length), sizeof *test + length + 1);
  if (test) memcpy(test->name, name, length + 1);
  return test;
}

static struct test *test_of(uint32_t turn) {
  return ITEMS(struct test *, &turns)[turn];
}

bool tests_start(const char *outside_name) {
  outside = test_named(outside_name);
  return outside && list_add(&turns, &outside, sizeof outside);
}

uint32_t tests_turn(void) {
  return atomic_load_explicit(&current, memory_order_relaxed);
}

uint32_t tests_number(uint32_t turn) {
  struct test *test = test_of(turn);
  if (test->generation != results_generation()) {
    test->generation = results_generation();
    test->number = shard_add_name(results_shard(), test->name);
    test->inexact = false;
  }
  return test->number;
}

void tests_announce(void) {
  shard_set_default_test(results_shard(), tests_number(tests_turn()));
  results_flush();
}

static void record_that_it_ran(void) {
  if (results_shard() && !results_are_congested())
    shard_add_bits(results_shard(), tests_number(tests_turn()), NULL, 0);
}

void tests_change(const char *name) {
  struct test *test = name ? test_named(name) : outside;
  if (test == test_of(tests_turn())) return;
  if (!test || !list_add(&turns, &test, sizeof test)) {
    problem_out_of_memory();
    return;
  }
  current++;
  if (name) record_that_it_ran();
}

void tests_mark_inexact(struct turns range) {
  if (!results_shard()) return;
  for (uint32_t turn = range.first; turn <= range.last; turn++) {
    uint32_t number = tests_number(turn);
    if (!test_of(turn)->inexact) shard_mark_inexact(results_shard(), number);
    test_of(turn)->inexact = true;
  }
}

static bool is_one_test(struct turns range) {
  return range.first == range.last; /* neighbouring turns never have the same test */
}

void tests_credit(struct turns range, struct buffer *words) {
  size_t count = words_tidy(words);
  if (count && results_shard()) {
    bool exact = is_one_test(range) && !results_are_congested();
    if (!exact) tests_mark_inexact(range);
    if (!results_are_congested())
      shard_add_bits(results_shard(), exact ? tests_number(range.first) : SHARD_NO_TEST,
                     ITEMS(struct shard_word, words), count);
  }
  words->size = 0;
}

void tests_finish(void) {
  if (!tests_turn() && results_are_open()) record_that_it_ran();
}
