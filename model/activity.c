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

void hit_set_add(struct hit_set *set, uint32_t hit) {
  struct hit_word *last = set->count ? &set->items[set->count - 1] : NULL;
  if (last && hit - last->first < 32 * SIDES && (hit - last->first) % SIDES == 0)
    last->bits |= 1U << (hit - last->first) / SIDES;
  else
    LIST_ADD(set, (struct hit_word){hit, 1});
}

size_t hit_bound(const struct coverage *coverage) {
  size_t places = coverage->items.count;
  EACH(array, &coverage->arrays) places += array->words.count * 32;
  return places * SIDES;
}

bool *activity_hits(const struct coverage *coverage, const struct activity *activity) {
  bool *owned = must_calloc(hit_bound(coverage), sizeof *owned);
  EACH(test, &activity->tests) EACH_HIT(hit, &test->covered) owned[hit] = true;
  return owned;
}

void activity_free(struct activity *activity) {
  free(activity->tests.items);
  free(activity->kernels.items);
  free(activity->vectors.items);
  free(activity->groups.items);
  free(activity->nestings.items);
  free(activity->turns.items);
  free(activity->probed_sources.items);
  free(activity->partly_measured.items);
  EACH(program, &activity->programs.list) {
    free(program->parts.items);
    free(program->tests.items);
  }
  EACH(unit, &activity->programs.units) notes_free(unit);
  free(activity->programs.list.items);
  free(activity->programs.units.items);
  allocations_free(&activity->owned);
  *activity = (struct activity){0};
}
