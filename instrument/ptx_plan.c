#include "instrument/ptx_plan.h"

#include <stdlib.h>

#include "common/hash.h"
#include "instrument/ptx_flow.h"

enum {
  BRIEF_STATEMENTS = 400,
  MAX_PLACES_COMPARED = 512, /* for one probe; keeps the search from going quadratic */
};

/* A probe that is set whenever a place is reached. A place is a leading block, or else a statement. */
struct certainty {
  uint32_t probe, place;
  bool is_implied;
};

struct planner {
  struct plan *plan;
  const struct flow *flow; /* NULL if probes stay in place */
  LIST(struct certainty) certainties;
  LIST(uint64_t) bits; /* a hash of the probes that each stands for; 0 if it is free */
};

static int order(uint32_t a, uint32_t b) {
  return (a > b) - (a < b);
}

static int by_probe(const void *left, const void *right) {
  const struct certainty *a = left;
  const struct certainty *b = right;
  return a->probe != b->probe ? order(a->probe, b->probe) : order(a->place, b->place);
}

static int by_place(const void *left, const void *right) {
  const struct certainty *a = left;
  const struct certainty *b = right;
  return a->place != b->place ? order(a->place, b->place) : order(a->probe, b->probe);
}

static uint32_t place_of(const struct planner *planner, const struct mark *mark) {
  return planner->flow ? planner->flow->leader[planner->flow->block_of[mark->statement]]
                       : (uint32_t)mark->statement;
}

static uint32_t lowest_bit(uint32_t bits) {
  return (uint32_t)__builtin_ctz(bits);
}

/* Probes that no returning thread reaches still need a bit, which says that they have code. */
static void list_certainties(struct planner *planner) {
  for (size_t i = 0; i < planner->plan->marks.list.count; i++) {
    const struct mark *mark = &planner->plan->marks.list.items[i];
    uint32_t place = place_of(planner, mark);
    uint32_t bits = mark->sure;
    for (unsigned group = 0; place == FLOW_NEVER_RETURNS && group < mark->group_count; group++)
      bits |= mark->groups[group];
    for (; bits; bits &= bits - 1)
      LIST_ADD(&planner->certainties, (struct certainty){mark->word * 32 + lowest_bit(bits), place, false});
  }
  if (planner->certainties.count)
    qsort(planner->certainties.items, planner->certainties.count, sizeof(struct certainty), by_probe);
}

/* Whether reaching the place means that some other certainty than `except` sets the probe. */
static bool is_implied(const struct planner *planner, uint32_t probe, uint32_t place,
                       const struct certainty *except) {
  const struct certainty *all = planner->certainties.items;
  size_t low = 0;
  for (size_t high = planner->certainties.count; low < high;) {
    size_t middle = (low + high) / 2;
    if (all[middle].probe < probe)
      low = middle + 1;
    else
      high = middle;
  }
  for (size_t i = low;
       i < planner->certainties.count && all[i].probe == probe && i - low < MAX_PLACES_COMPARED; i++) {
    if (&all[i] == except || all[i].is_implied) continue;
    if (all[i].place == place || place == FLOW_NEVER_RETURNS) return true;
    if (planner->flow && all[i].place != FLOW_NEVER_RETURNS &&
        flow_implies(planner->flow, place, all[i].place))
      return true;
  }
  return false;
}

static void drop_implied_probes(struct planner *planner) {
  for (size_t i = planner->certainties.count; i--;) {
    struct certainty *certainty = &planner->certainties.items[i];
    certainty->is_implied = is_implied(planner, certainty->probe, certainty->place, certainty);
  }
  for (size_t i = 0; i < planner->plan->marks.list.count; i++) {
    struct mark *mark = &planner->plan->marks.list.items[i];
    uint32_t place = place_of(planner, mark);
    unsigned kept = 0;
    for (unsigned group = 0; group < mark->group_count && place != FLOW_NEVER_RETURNS; group++) {
      uint32_t needed = mark->groups[group];
      for (uint32_t bits = needed; bits; bits &= bits - 1)
        if (is_implied(planner, mark->word * 32 + lowest_bit(bits), place, NULL))
          needed ^= 1U << lowest_bit(bits);
      if (needed) mark->groups[kept++] = needed;
    }
    mark->group_count = kept;
  }
}

static uint64_t hash_probe(uint64_t earlier, uint32_t probe) {
  return hash_more(earlier, &probe, sizeof probe) | 1;
}

static uint64_t hash_group(uint32_t word, uint32_t bits) {
  uint64_t hash = 0;
  for (; bits; bits &= bits - 1) hash = hash_probe(hash, word * 32 + lowest_bit(bits));
  return hash;
}

static void add_word(struct planner *planner) {
  for (int i = 0; i < 32; i++) LIST_ADD(&planner->bits, 0);
  planner->plan->word_count++;
}

static uint32_t bit_of_group(const struct step *step, unsigned group) {
  return step->word * 32 + (lowest_bit(step->mark->groups[group]) + step->rotation) % 32;
}

/* How many new bits the step would take, or more than a word has if it does not fit. */
static unsigned cost_of(const struct planner *planner, const struct step *step, const uint64_t *hashes) {
  unsigned cost = 0;
  for (unsigned group = 0; group < step->mark->group_count; group++) {
    uint64_t held = planner->bits.items[bit_of_group(step, group)];
    if (held && held != hashes[group]) return 33;
    cost += !held;
  }
  return cost;
}

/* The groups of one value keep their distances, so that one rotation moves them all. */
static void place_value(struct planner *planner, const struct mark *mark) {
  uint64_t hashes[32];
  for (unsigned group = 0; group < mark->group_count; group++)
    hashes[group] = hash_group(mark->word, mark->groups[group]);
  struct step best = {mark->statement, mark, planner->plan->word_count, 0, 0};
  unsigned best_cost = 33;
  for (struct step step = best; step.rotation < 32 && best_cost; step.rotation++) {
    for (step.word = 0; step.word < planner->plan->word_count; step.word++) {
      unsigned cost = cost_of(planner, &step, hashes);
      if (cost >= best_cost) continue;
      best = step;
      best_cost = cost;
    }
  }
  if (best.word == planner->plan->word_count) add_word(planner);
  for (unsigned group = 0; group < mark->group_count; group++) {
    uint32_t bit = bit_of_group(&best, group);
    best.mask |= 1U << lowest_bit(mark->groups[group]);
    for (uint32_t bits = mark->groups[group]; bits && !planner->bits.items[bit]; bits &= bits - 1)
      LIST_ADD(&planner->plan->meanings, (struct meaning){bit, mark->word * 32 + lowest_bit(bits)});
    planner->bits.items[bit] = hashes[group];
  }
  LIST_ADD(&planner->plan->steps, best);
}

/* The bit that holds `hash`, or the number of bits. */
static uint32_t find_bit(const struct planner *planner, uint64_t hash) {
  uint32_t bit = 0;
  while (bit < planner->bits.count && planner->bits.items[bit] != hash) bit++;
  return bit;
}

static void place_certainties(struct planner *planner, const struct certainty *begin,
                              const struct certainty *end) {
  uint64_t hash = 0;
  for (const struct certainty *each = begin; each < end; each++)
    if (!each->is_implied) hash = hash_probe(hash, each->probe);
  if (!hash) return;
  uint32_t bit = find_bit(planner, hash);
  if (bit == planner->bits.count) {
    bit = find_bit(planner, 0);
    if (bit == planner->bits.count) add_word(planner);
    planner->bits.items[bit] = hash;
    for (const struct certainty *each = begin; each < end; each++)
      if (!each->is_implied) LIST_ADD(&planner->plan->meanings, (struct meaning){bit, each->probe});
  }
  if (begin->place == FLOW_NEVER_RETURNS) return;
  size_t statement = planner->flow ? planner->flow->first_statement.items[begin->place] : begin->place;
  LIST_ADD(&planner->plan->steps, (struct step){statement, NULL, bit / 32, 1U << bit % 32, 0});
}

/* Values go first, as single bits fit any gap that they leave. */
static void place_bits(struct planner *planner) {
  for (size_t i = 0; i < planner->plan->marks.list.count; i++)
    if (planner->plan->marks.list.items[i].group_count)
      place_value(planner, &planner->plan->marks.list.items[i]);
  struct certainty *all = planner->certainties.items;
  size_t count = planner->certainties.count;
  if (count) qsort(all, count, sizeof *all, by_place);
  for (size_t begin = 0, end = 0; begin < count; begin = end) {
    while (end < count && all[end].place == all[begin].place) end++;
    place_certainties(planner, all + begin, all + end);
  }
}

bool plan_function(const struct ptx_function *function, uint32_t probe_count, bool in_place,
                   struct plan *plan) {
  *plan = (struct plan){0};
  if (!marks_find(function, probe_count, &plan->marks)) return false;
  if (!plan->marks.list.count) return true;
  struct flow flow = {0};
  struct planner planner = {.plan = plan, .flow = !in_place && flow_read(function, &flow) ? &flow : NULL};
  list_certainties(&planner);
  drop_implied_probes(&planner);
  place_bits(&planner);
  plan->is_brief =
      planner.flow && function->is_kernel && !flow.has_loop && function->count < BRIEF_STATEMENTS;
  flow_free(&flow);
  free(planner.certainties.items);
  free(planner.bits.items);
  return true;
}

void plan_free(struct plan *plan) {
  marks_free(&plan->marks);
  free(plan->steps.items);
  free(plan->meanings.items);
}
