#include "collector/arrays/user_array_problems.h"

#include "collector/arrays/user_array_names.h"
#include "collector/base/output.h"
#include "collector/kernels/user_arrays.h"

#define ADVICE "If kernels only set bits in the array, add :isolate to it in CUCOV_ARRAY for exact vectors"

static void note_backlog(void) {
  problem(PROBLEM_NOTED, "array-backlog",
          "many launches were waiting in one stream, so the program's own array was not read between them, "
          "and their bits in it count for the run and the test, not for a launch. " ADVICE);
}

void user_problems_note_findings(uint32_t findings, struct intervals intervals) {
  if (findings & FOUND_OVERLAP)
    problem(PROBLEM_NOTED, "array-overlap",
            "some launches could not have the program's own array to themselves (they overlapped, ran in a "
            "graph, or the host could see it), so their bits in it count for the run and the test, not for "
            "a launch");
  if (findings & FOUND_UNCHANGED)
    problem(PROBLEM_NOTED, "array-readonly",
            "a launch gets only the elements of the program's own array that changed in it, and some were "
            "set already; a test that began with another's is marked inexact. " ADVICE);
  if (findings & FOUND_BACKLOG) note_backlog();
  if (findings & FOUND_INHERITED) tests_mark_inexact(intervals);
  if (findings & FOUND_CLEARED) user_problems_note_loss(intervals);
}

void user_problems_note_unseen(struct intervals intervals) {
  note_backlog();
  tests_mark_inexact(intervals);
}

void user_problems_note_loss(struct intervals intervals) {
  user_problems_note_unseen(intervals);
  user_names_give_up("the array was cleared or lost before the collector had read what launches set");
}

void user_problems_note_unwatched_replay(void) {
  tests_mark_inexact(one_interval(tests_interval()));
  user_names_give_up("a graph ran after one of two libraries with a kernel of the same name was unloaded");
}

void user_problems_note_failure(CUresult result) {
  tests_mark_inexact(one_interval(tests_interval()));
  problem(PROBLEM_NOTED, "array-unwatched",
          "the program's own array could not be read around a launch (CUDA error %d); it is read at the end, "
          "for the run alone",
          result);
}

void user_problems_note_too_many(const char *name) {
  problem(PROBLEM_INCOMPLETE, "array-setting",
          "CUCOV_ARRAY may name %d arrays of one module, so %s is only read at the end, for the run alone",
          MAX_USER_COPIES, name);
}
