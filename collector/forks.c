#include "collector/forks.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "collector/arrays/user_array_names.h"
#include "collector/base/output.h"
#include "collector/base/test_names.h"
#include "collector/code/host_objects.h"

enum { COUNTS = 1 << 14 }; /* intervals this far apart share a count, which at worst marks both */

static atomic_uint *unreported;          /* this process's children, by interval */
static LIST(uint32_t) forking_intervals; /* rising */
static atomic_uint *newest_count;        /* holds the child that is being forked */
static atomic_uint *own_count;           /* holds this process, until it has reported */

static bool map_counts(void) {
  if (unreported) return true;
  void *counts =
      mmap(NULL, COUNTS * sizeof *unreported, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (counts != MAP_FAILED) unreported = counts;
  return unreported != NULL;
}

static bool remember_interval(uint32_t interval) {
  size_t count = forking_intervals.count;
  return (count && forking_intervals.items[count - 1] == interval) ||
         LIST_TRY_ADD(&forking_intervals, interval);
}

void forks_before(void) {
  newest_count = NULL;
  if (!objects_have_host_probes() && !user_names_exist()) return;
  if (!map_counts() || !remember_interval(tests_interval())) {
    problem_out_of_memory();
    return;
  }
  newest_count = &unreported[tests_interval() % COUNTS];
  ++*newest_count;
}

void forks_in_child(void) {
  own_count = newest_count;
  unreported = NULL;
  forking_intervals.count = 0;
}

void forks_mark_reported(void) {
  if (own_count) --*own_count;
  own_count = NULL;
}

void forks_finish(void) {
  EACH(interval, &forking_intervals) {
    if (!unreported[*interval % COUNTS]) continue;
    tests_mark_inexact(one_interval(*interval));
    problem(PROBLEM_NOTED, "child-unreported",
            "a forked child ended by exec, _exit or a signal, or outlived its parent, so host code that only "
            "it ran may show as missed; have it call exit, or cucov_set_test(NULL) before it ends");
  }
}
