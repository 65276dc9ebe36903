#include "model/activity.h"

#include <string.h>

/* For arrays of structures that start with their name. */
static int by_name(const void *name, const void *named) {
  return strcmp(name, *(const char *const *)named);
}

#define FIND_NAMED(list, name) \
  ((list).count ? bsearch(name, (list).items, (list).count, sizeof *(list).items, by_name) : NULL)

struct test *activity_test(const struct activity *activity, const char *name) {
  return FIND_NAMED(activity->tests, name);
}

struct kernel *activity_kernel(const struct activity *activity, const char *name) {
  return FIND_NAMED(activity->kernels, name);
}

bool *activity_hits(const struct coverage *coverage, const struct activity *activity) {
  bool *owned = must_calloc(coverage->items.count * SIDES, sizeof *owned);
  for (size_t i = 0; i < activity->tests.count; i++) {
    struct hit_set set = activity->tests.items[i].covered;
    for (size_t j = 0; j < set.count; j++) owned[set.hits[j]] = true;
  }
  return owned;
}

void activity_free(struct activity *activity) {
  free(activity->tests.items);
  free(activity->kernels.items);
  free(activity->vectors.items);
  free(activity->groups.items);
  free(activity->nestings.items);
  allocations_free(&activity->owned);
  *activity = (struct activity){0};
}
