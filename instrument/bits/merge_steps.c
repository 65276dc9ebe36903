#include "instrument/bits/merge_steps.h"

#include "common/hash.h"
#include "common/map.h"

struct merger {
  struct plan *plan;
  const struct flow *flow;
  struct map steps; /* by key, from 1 */
};

static bool can_merge(const struct step *step) {
  return step->mask && step->place != STEP_STAYS && step->guard_count <= 1;
}

static struct guard guard_of(const struct step *step) {
  return step->guard_count ? step->guards[0] : (struct guard){0};
}

/* Without a guard it does not matter in which of the blocks that run together it stands. */
static uint64_t key_of(const struct merger *merger, uint32_t place, uint32_t word,
                       const struct guard *guard) {
  const uint32_t where[] = {guard->count ? place : merger->flow->blocks.items[place].leader, word};
  return hash_more(hash_bytes(where, sizeof where), guard->literals, guard->count * sizeof *guard->literals);
}

static struct step *find(const struct merger *merger, uint32_t place, uint32_t word, struct guard guard) {
  int64_t number = map_get(&merger->steps, key_of(merger, place, word, &guard));
  struct step *step = number ? &merger->plan->steps.items[number - 1] : NULL;
  return step && step->mask ? step : NULL;
}

static void add_bits(struct step *step, uint32_t mask) {
  step->mask |= mask;
  if (step->otherwise) step->otherwise |= mask;
}

/* Of two steps that run together, one with no select gives way. */
static void enter(struct merger *merger, struct step *step) {
  struct guard guard = guard_of(step);
  struct step *known = find(merger, step->place, step->word, guard);
  if (known && !step->otherwise) {
    add_bits(known, step->mask);
    step->mask = 0;
    return;
  }
  if (known && !known->otherwise) {
    add_bits(step, known->mask);
    known->mask = 0;
  }
  must(map_set(&merger->steps, key_of(merger, step->place, step->word, &guard),
               step - merger->plan->steps.items + 1));
}

static void share_out(struct step *whole, struct step *one, struct step *other) {
  if (!whole || whole->otherwise || !one || !other) return;
  add_bits(one, whole->mask);
  add_bits(other, whole->mask);
  whole->mask = 0;
}

static void share_out_to_branches(const struct merger *merger) {
  const struct block *blocks = merger->flow->blocks.items;
  const struct guard none = {0};
  for (uint32_t at = 0; at + 2 < merger->flow->blocks.count; at++) {
    if (blocks[at + 1].kind != BLOCK_IF_TAKEN || blocks[at + 1].leader != at + 1 ||
        blocks[at + 2].leader != at + 2)
      continue;
    for (uint32_t word = 0; word < merger->plan->word_count; word++)
      share_out(find(merger, at, word, none), find(merger, at + 1, word, none),
                find(merger, at + 2, word, none));
  }
}

static void pair_up(struct merger *merger, struct step *step) {
  const struct guard guard = guard_of(step);
  for (uint32_t i = guard.count; i--;) {
    struct guard common = guard;
    guard_remove(&common, guard.literals[i]);
    struct guard opposite = common;
    guard_add(&opposite, guard.literals[i] ^ 1);
    struct step *other = find(merger, step->place, step->word, opposite);
    if (!other) continue;
    share_out(find(merger, step->place, step->word, common), step, other);
    if (step->otherwise || other->otherwise) continue;
    map_remove(&merger->steps, key_of(merger, step->place, step->word, &guard));
    step->choice = guard.literals[i];
    step->otherwise = other->mask;
    step->guards[0] = common;
    step->guard_count = common.count > 0;
    other->mask = 0;
    enter(merger, step);
    return;
  }
}

void steps_merge(struct plan *plan, const struct flow *flow) {
  struct merger merger = {plan, flow, {0}};
  EACH(step, &plan->steps)
    if (can_merge(step)) enter(&merger, step);
  share_out_to_branches(&merger);
  for (uint32_t length = GUARD_MAX_LITERALS; length; length--)
    EACH(step, &plan->steps)
      if (can_merge(step) && guard_of(step).count == length) pair_up(&merger, step);
  size_t kept = 0;
  EACH(step, &plan->steps)
    if (step->mask) plan->steps.items[kept++] = *step;
  plan->steps.count = kept;
  map_free(&merger.steps);
}
