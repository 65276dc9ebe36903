#include "collector/forks.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "collector/arrays/user_array_names.h"
#include "collector/base/list.h"
#include "collector/base/output.h"
#include "collector/base/test_names.h"
#include "collector/code/host_objects.h"

enum { COUNTS = 1 << 14 }; /* turns this far apart share a count, which at worst marks both */

static atomic_uint *unreported;     /* this process's children, by turn */
static struct buffer forking_turns; /* uint32_t, rising */
static atomic_uint *newest_count;   /* holds the child that is being forked */
static atomic_uint *own_count;      /* holds this process, until it has reported */

static bool map_counts(void) {
  if (unreported) return true;
  void *counts =
      mmap(NULL, COUNTS * sizeof *unreported, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (counts != MAP_FAILED) unreported = counts;
  return unreported != NULL;
}

static bool remember_turn(uint32_t turn) {
  size_t count = ITEM_COUNT(uint32_t, &forking_turns);
  return (count && ITEMS(uint32_t, &forking_turns)[count - 1] == turn) ||
         list_add(&forking_turns, &turn, sizeof turn);
}

void children_before_fork(void) {
  newest_count = NULL;
  if (!objects_have_host_probes() && !own_names_exist()) return;
  if (!map_counts() || !remember_turn(tests_turn())) {
    problem_out_of_memory();
    return;
  }
  newest_count = &unreported[tests_turn() % COUNTS];
  ++*newest_count;
}

void children_in_child(void) {
  own_count = newest_count;
  unreported = NULL;
  forking_turns.size = 0;
}

void children_mark_reported(void) {
  if (own_count) --*own_count;
  own_count = NULL;
}

void children_finish(void) {
  EACH_ITEM(uint32_t, turn, &forking_turns) {
    if (!unreported[*turn % COUNTS]) continue;
    tests_mark_inexact(one_turn(*turn));
    problem(PROBLEM_NOTED, "child-unreported",
            "a forked child ended by exec, _exit or a signal, or outlived its parent, so host code that only "
            "it ran may show as missed; have it call exit, or cucov_set_test(NULL) before it ends");
  }
}
