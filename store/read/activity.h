/* Who covered what: a run's tests, kernels and launches, each with its set of hits. */
#pragma once

#include "store/read/coverage.h"

/* A hit is an item on a side: the item's index in its coverage * SIDES + the side. */
struct hit_set {
  uint32_t *hits; /* in no order, each once */
  size_t count;
};

struct test {
  const char *name;
  bool inexact; /* it may have run more than it is credited with */
  uint64_t launches;
  struct hit_set covered;
};

struct kernel {
  const char *name;
  uint64_t launches;
  struct hit_set covered;
};

struct vector {
  int64_t id;
  struct hit_set covered;
};

/* Launches with the same test, kernel and vector. */
struct launch_group {
  uint32_t test, kernel, vector; /* indexes */
  uint64_t launches;
  int64_t example; /* the id of one of them; 0 if that was pruned */
};

struct activity {
  LIST(struct test) tests; /* by name */
  LIST(struct kernel) kernels;
  LIST(struct vector) vectors;
  LIST(struct launch_group) groups;
  allocations owned;
};

/* What is NULL or 0 lets everything through. */
struct launch_filter {
  const char *test, *kernel, *arch;
  int64_t launch;
};

/* Each level adds to the one before. */
enum activity_detail { ACTIVITY_TEST_NAMES, ACTIVITY_TESTS, ACTIVITY_LAUNCHES };

/* Whether the filter picks launches, which leaves out the host's work, and not whole tests. */
bool filter_picks_launches(const struct launch_filter *filter);

/* Where the filter picks launches, a test has the hits of those alone. A filter that lets nothing through is
 * an error that lists what exists. Free the activity also after a failure. */
bool activity_read(struct database *database, const struct coverage *coverage,
                   const struct launch_filter *filter, enum activity_detail detail, struct activity *activity,
                   struct error *error);
void activity_free(struct activity *activity);

const struct test *activity_test(const struct activity *activity, const char *name); /* or NULL */

/* For each hit, whether some test has it. The caller frees the array. */
bool *activity_hits(const struct coverage *coverage, const struct activity *activity);

/* Makes unmeasured what the run built only for other architectures. */
bool coverage_keep_arch(struct database *database, struct coverage *coverage, const char *arch,
                        struct error *error);

bool launch_run(struct database *database, int64_t launch, int64_t *run, struct error *error);
