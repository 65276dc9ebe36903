/* Who covered what: a run's tests, kernels and launches, each with its set of hits. */
#pragma once

#include "model/programs.h"

/* A hit is an item on a side: the item's index in its coverage, or a probe's place, * SIDES + the side. Bit n
 * of a word is the hit `first + n * SIDES`, so that a test which ran much takes little memory. */
struct hit_word {
  uint32_t first, bits;
};

struct hit_set {
  struct hit_word *items; /* in no order, with each hit once */
  size_t count, capacity;
};

void hit_set_add(struct hit_set *set, uint32_t hit);

/* All hits are below this. */
size_t hit_bound(const struct coverage *coverage);

/* These are two loops, so `break` does not leave them. */
#define EACH_HIT(hit, set)                                                                              \
  EACH(hit##_word, set)                                                                                 \
    for (uint32_t hit##_bits = hit##_word->bits, hit; /* NOLINT(bugprone-macro-parentheses) */          \
         hit##_bits && ((hit) = hit##_word->first + (uint32_t)__builtin_ctz(hit##_bits) * SIDES, true); \
         hit##_bits &= hit##_bits - 1)

struct test {
  const char *name;
  bool inexact; /* it may have run more than it is credited with */
  uint64_t launches;
  struct hit_set covered;
  bool is_ctests; /* CTest knows it by this name */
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

/* A process that started under the name of `around` went on to name `test`. */
struct nesting {
  const struct test *around, *test;
};
typedef LIST(struct nesting) nesting_list;

/* One of the tests that a process named. Processes that started under the same name count as one. */
struct turn {
  int64_t process;
  const struct test *around, *test; /* the former is NULL if nothing ran under that name */
  uint32_t position;                /* rises with time; 0 if unknown */
};

struct activity {
  LIST(struct test) tests; /* by name */
  LIST(struct kernel) kernels;
  LIST(struct vector) vectors;
  LIST(struct launch_group) groups;
  /* Only `select` and `minimize` read these, and `is_ctests`. */
  nesting_list nestings;                     /* those with the same `around` come together */
  LIST(struct turn) turns;                   /* by process and position */
  word_list probed_sources;                  /* of the units that have probes */
  LIST(const struct item *) partly_measured; /* some unit has no probe for these */
  struct programs programs;
  allocations owned;
};

void activity_free(struct activity *activity);

/* Or NULL. */
struct test *activity_test(const struct activity *activity, const char *name);
struct kernel *activity_kernel(const struct activity *activity, const char *name);

/* For each hit, whether some test has it. The caller frees the array. */
bool *activity_hits(const struct coverage *coverage, const struct activity *activity);
