#include "analysis/select/set_cover.h"

#include "common/scoped.h"

/* `holders` counts the chosen sets that hold each member. */
static size_t members_with(const struct hit_set *set, const uint32_t *holders, uint32_t holder_count) {
  size_t count = 0;
  EACH_HIT(hit, set) count += holders[hit] == holder_count;
  return count;
}

static void hold(const struct hit_set *set, uint32_t *holders, int change) {
  EACH_HIT(hit, set) holders[hit] += (uint32_t)change;
}

/* Gains only fall, so an earlier one bounds a set's, and most sets need no second look. */
static size_t best_set(const struct hit_set *sets, size_t count, const uint32_t *holders, size_t *bounds) {
  size_t best = count, best_gain = 0;
  for (size_t i = 0; i < count; i++) {
    if (bounds[i] <= best_gain) continue;
    bounds[i] = members_with(&sets[i], holders, 0);
    if (bounds[i] <= best_gain) continue;
    best = i;
    best_gain = bounds[i];
  }
  return best;
}

void set_cover(const struct hit_set *sets, size_t count, size_t universe, bool *chosen) {
  SCOPED_FREE uint32_t *holders = must_calloc(universe, sizeof *holders);
  SCOPED_FREE size_t *bounds = must_calloc(count, sizeof *bounds);
  SCOPED_FREE size_t *added = must_calloc(count, sizeof *added);
  size_t added_count = 0;
  for (size_t i = 0; i < count; i++) {
    EACH(word, &sets[i]) bounds[i] += (size_t)__builtin_popcount(word->bits);
    if (chosen[i]) hold(&sets[i], holders, 1);
  }
  for (size_t best; (best = best_set(sets, count, holders, bounds)) < count;) {
    chosen[best] = true;
    hold(&sets[best], holders, 1);
    added[added_count++] = best;
  }
  while (added_count--) {
    size_t set = added[added_count];
    if (members_with(&sets[set], holders, 1)) continue;
    chosen[set] = false;
    hold(&sets[set], holders, -1);
  }
}
