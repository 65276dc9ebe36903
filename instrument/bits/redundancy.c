#include "instrument/bits/redundancy.h"

#include <stdlib.h>

enum { MAX_PLACES_COMPARED = 512 }; /* for one probe; keeps the search from going quadratic */

static int order(uint32_t a, uint32_t b) {
  return (a > b) - (a < b);
}

static int by_probe(const void *left, const void *right) {
  const struct required_probe *a = left;
  const struct required_probe *b = right;
  if (a->probe != b->probe) return order(a->probe, b->probe);
  return a->place != b->place ? order(a->place, b->place) : guard_compare(&a->guard, &b->guard);
}

static int by_place(const void *left, const void *right) {
  const struct required_probe *a = left;
  const struct required_probe *b = right;
  return a->place != b->place ? order(a->place, b->place) : by_probe(a, b);
}

/* A need with a guard stays in its own block, where its predicates are known. */
static void add_needs(struct required_probes *needs, const struct flow *flow, struct sure_mark mark) {
  uint32_t leader = flow ? flow->blocks.items[mark.place].leader : mark.place;
  struct required_probe need = {.place = leader};
  if (mark.guard.count && leader != FLOW_NEVER_RETURNS)
    need = (struct required_probe){.place = mark.place, .guard = mark.guard};
  for (uint32_t bits = mark.bits; bits; bits &= bits - 1) {
    need.probe = mark.word * 32 + (uint32_t)__builtin_ctz(bits);
    LIST_ADD(&needs->list, need);
  }
}

static uint32_t place_of(const struct flow *flow, const struct value_mark *mark) {
  return flow ? flow->block_of[mark->statement] : (uint32_t)mark->statement;
}

static void list_needs(struct required_probes *needs, struct marks *marks, const struct flow *flow) {
  for (size_t i = 0; i < marks->sure.count; i++) add_needs(needs, flow, marks->sure.items[i]);
  for (size_t i = 0; flow && i < marks->values.count; i++) {
    struct value_mark *mark = &marks->values.items[i];
    while (mark->group_count && flow->blocks.items[place_of(flow, mark)].leader == FLOW_NEVER_RETURNS)
      add_needs(
          needs, flow,
          (struct sure_mark){place_of(flow, mark), mark->word, .bits = mark->groups[--mark->group_count]});
  }
}

/* A predicate keeps its value from a block to those that it dominates, but not the other way. */
static bool covers(const struct flow *flow, const struct required_probe *other,
                   const struct required_probe *need) {
  if (need->place == FLOW_NEVER_RETURNS) return true;
  if (!flow || other->place == FLOW_NEVER_RETURNS) return other->place == need->place;
  if (!other->guard.count) return flow_implies(flow, need->place, other->place);
  return guard_implies(&need->guard, &other->guard) && dominates(flow->before, other->place, need->place);
}

static bool is_implied(const struct required_probes *needs, const struct flow *flow,
                       const struct required_probe *need) {
  const struct required_probe *all = needs->list.items;
  size_t low = 0;
  for (size_t high = needs->list.count; low < high;) {
    size_t middle = (low + high) / 2;
    if (all[middle].probe < need->probe)
      low = middle + 1;
    else
      high = middle;
  }
  for (size_t i = low; i < needs->list.count && all[i].probe == need->probe && i - low < MAX_PLACES_COMPARED;
       i++)
    if (&all[i] != need && !all[i].is_implied && covers(flow, &all[i], need)) return true;
  return false;
}

static void thin_value_mark(const struct required_probes *needs, const struct flow *flow,
                            struct value_mark *mark) {
  unsigned kept = 0;
  for (unsigned group = 0; group < mark->group_count; group++) {
    uint32_t needed = mark->groups[group];
    for (uint32_t bit = 0; bit < 32; bit++)
      if (needed >> bit & 1 &&
          is_implied(needs, flow,
                     &(struct required_probe){.probe = mark->word * 32 + bit, place_of(flow, mark)}))
        needed ^= 1U << bit;
    if (needed) mark->groups[kept++] = needed;
  }
  mark->group_count = kept;
}

struct required_probes required_probes_find(struct marks *marks, const struct flow *flow) {
  struct required_probes needs = {0};
  list_needs(&needs, marks, flow);
  if (!needs.list.count) return needs;
  struct required_probe *all = needs.list.items;
  qsort(all, needs.list.count, sizeof *all, by_probe);
  for (size_t i = needs.list.count; i--;)
    all[i].is_implied = (i && !by_probe(&all[i - 1], &all[i])) || is_implied(&needs, flow, &all[i]);
  for (size_t i = 0; i < marks->values.count; i++) thin_value_mark(&needs, flow, &marks->values.items[i]);
  size_t kept = 0;
  for (size_t i = 0; i < needs.list.count; i++)
    if (!all[i].is_implied) all[kept++] = all[i];
  needs.list.count = kept;
  qsort(all, kept, sizeof *all, by_place);
  return needs;
}
