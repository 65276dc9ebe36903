#include "collector/forks.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "collector/arrays/user_array_names.h"
#include "collector/base/output.h"
#include "collector/base/test_names.h"
#include "collector/code/host_objects.h"

enum { COUNTS = 1 << 14 }; /* intervals this far apart share a count, which at worst marks both */

static struct {
  atomic_uint *unreported;          /* this process's children, by interval */
  LIST(uint32_t) forking_intervals; /* rising */
  atomic_uint *newest_count;        /* holds the child that is being forked */
  atomic_uint *own_count;           /* holds this process, until it has reported */
} state;

static bool map_counts(void) {
  if (state.unreported) return true;
  void *counts = mmap(NULL, COUNTS * sizeof *state.unreported, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (counts != MAP_FAILED) state.unreported = counts;
  return state.unreported != NULL;
}

static bool remember_interval(uint32_t interval) {
  size_t count = state.forking_intervals.count;
  return (count && state.forking_intervals.items[count - 1] == interval) ||
         LIST_TRY_ADD(&state.forking_intervals, interval);
}

void forks_before(void) {
  state.newest_count = NULL;
  if (!objects_have_host_probes() && !user_names_exist()) return;
  if (!map_counts() || !remember_interval(tests_interval())) {
    problem_out_of_memory();
    return;
  }
  state.newest_count = &state.unreported[tests_interval() % COUNTS];
  ++*state.newest_count;
}

void forks_in_child(void) {
  state.own_count = state.newest_count;
  state.unreported = NULL;
  state.forking_intervals.count = 0;
}

void forks_mark_reported(void) {
  if (state.own_count) --*state.own_count;
  state.own_count = NULL;
}

void forks_finish(void) {
  EACH(interval, &state.forking_intervals) {
    if (!state.unreported[*interval % COUNTS]) continue;
    tests_mark_inexact(one_interval(*interval));
    problem(PROBLEM_NOTED, "child-unreported",
            "a forked child ended by exec, _exit or a signal, or outlived its parent, so host code that only "
            "it ran may show as missed; have it call exit, or cucov_set_test(NULL) before it ends");
  }
}
