#include "instrument/bits/allocate_bits.h"

#include <stdlib.h>

#include "common/hash.h"
#include "common/scoped.h"
#include "instrument/bits/merge_steps.h"
#include "instrument/bits/redundancy.h"

/* Kernels this short have registers to spare. */
enum { BRIEF_STATEMENTS = 400, BRIEF_STATEMENTS_WITH_LOOP = 150 };
enum { USUAL_ROUNDS = 8 };

/* The needs of one probe at one place, which differ in their guards. */
struct bit_run {
  const struct required_probe *needs;
  size_t count;
};

/* The probes that are set at one place under the same guards. */
struct set {
  const struct bit_run *runs;
  size_t count;
  uint64_t hash; /* of the probes */
  bool is_only;  /* no other set has the same probes */
};

struct planner {
  struct plan *plan;
  const struct flow *flow; /* NULL if probes stay in place */
  LIST(struct bit_run) runs;
  LIST(struct set) sets;
  LIST(uint64_t) bits; /* a hash of the probes that each stands for; 0 if it is free */
};

static uint32_t lowest_bit(uint32_t bits) {
  return (uint32_t)__builtin_ctz(bits);
}

static uint64_t hash_probe(uint64_t earlier, uint32_t probe) {
  return hash_more(earlier, &probe, sizeof probe) | 1;
}

static uint64_t hash_group(uint32_t word, uint32_t bits) {
  uint64_t hash = 0;
  for (; bits; bits &= bits - 1) hash = hash_probe(hash, word * 32 + lowest_bit(bits));
  return hash;
}

static int compare_conditions(const struct bit_run *a, const struct bit_run *b) {
  if (a->needs->place != b->needs->place) return a->needs->place < b->needs->place ? -1 : 1;
  for (size_t i = 0; i < a->count && i < b->count; i++) {
    int order = guard_compare(&a->needs[i].guard, &b->needs[i].guard);
    if (order) return order;
  }
  return (a->count > b->count) - (a->count < b->count);
}

static int compare_runs(const void *left, const void *right) {
  const struct bit_run *a = left;
  const struct bit_run *b = right;
  int order = compare_conditions(a, b);
  return order ? order : a->needs->probe < b->needs->probe ? -1 : 1;
}

static int by_hash(const void *left, const void *right) {
  const struct set *a = left;
  const struct set *b = right;
  return (a->hash > b->hash) - (a->hash < b->hash);
}

static int by_runs(const void *left, const void *right) {
  return ((const struct set *)left)->runs < ((const struct set *)right)->runs ? -1 : 1;
}

static void gather_sets(struct planner *planner, const struct required_probes *needs) {
  for (size_t i = 0; i < needs->list.count; i++) {
    const struct required_probe *need = &needs->list.items[i];
    if (!planner->runs.count || need->place != need[-1].place || need->probe != need[-1].probe)
      LIST_ADD(&planner->runs, (struct bit_run){need, 0});
    planner->runs.items[planner->runs.count - 1].count++;
  }
  if (!planner->runs.count) return;
  qsort(planner->runs.items, planner->runs.count, sizeof(struct bit_run), compare_runs);
  for (const struct bit_run *run = planner->runs.items; run < planner->runs.items + planner->runs.count;
       run++) {
    if (!planner->sets.count || compare_conditions(run - 1, run))
      LIST_ADD(&planner->sets, (struct set){.runs = run});
    struct set *set = &planner->sets.items[planner->sets.count - 1];
    set->count++;
    set->hash = hash_probe(set->hash, run->needs->probe);
  }
  struct set *sets = planner->sets.items;
  size_t count = planner->sets.count;
  qsort(sets, count, sizeof *sets, by_hash);
  for (size_t i = 0; i < count; i++)
    sets[i].is_only =
        (!i || sets[i - 1].hash != sets[i].hash) && (i + 1 == count || sets[i + 1].hash != sets[i].hash);
  qsort(sets, count, sizeof *sets, by_runs);
}

static void add_word(struct planner *planner) {
  for (int i = 0; i < 32; i++) LIST_ADD(&planner->bits, 0);
  planner->plan->word_count++;
}

static void add_step(struct planner *planner, struct step step) {
  step.sequence = planner->plan->steps.count;
  LIST_ADD(&planner->plan->steps, step);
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

static struct step step_of_value(const struct value_mark *mark, uint32_t word) {
  return (struct step){mark->statement, mark->is_result ? AFTER_STATEMENT : BEFORE_STATEMENT, word,
                       .place = STEP_STAYS, .mark = mark};
}

/* The groups of one value keep their distances, so that one rotation moves them all. */
static void place_value(struct planner *planner, const struct value_mark *mark) {
  uint64_t hashes[32];
  for (unsigned group = 0; group < mark->group_count; group++)
    hashes[group] = hash_group(mark->word, mark->groups[group]);
  struct step best = step_of_value(mark, planner->plan->word_count);
  unsigned best_cost = 33;
  for (struct step step = best; step.rotation < 32 && best_cost; step.rotation++) {
    for (step.word = 0; step.word * 32ULL < planner->bits.count; step.word++) {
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
      LIST_ADD(&planner->plan->mappings, (struct bit_mapping){bit, mark->word * 32 + lowest_bit(bits)});
    planner->bits.items[bit] = hashes[group];
  }
  add_step(planner, best);
}

/* The first of `count` free bits side by side in one word. */
static uint32_t find_free_bits(struct planner *planner, uint32_t count) {
  uint32_t bit = 0;
  while (bit < planner->bits.count &&
         (bit % 32 + count > 32 || planner->bits.items[bit] || planner->bits.items[bit + count - 1]))
    bit++;
  if (bit == planner->bits.count) add_word(planner);
  return bit;
}

static void give_bit(struct planner *planner, const struct set *set, uint32_t bit) {
  planner->bits.items[bit] = set->hash;
  for (size_t i = 0; i < set->count; i++)
    LIST_ADD(&planner->plan->mappings, (struct bit_mapping){bit, set->runs[i].needs->probe});
}

static uint32_t bit_for(struct planner *planner, const struct set *set) {
  for (uint32_t bit = 0; bit < planner->bits.count; bit++)
    if (planner->bits.items[bit] == set->hash) return bit;
  uint32_t bit = find_free_bits(planner, 1);
  give_bit(planner, set, bit);
  return bit;
}

static struct step step_at(const struct planner *planner, uint32_t place, uint32_t word, uint32_t mask) {
  struct step step = {place, BEFORE_STATEMENT, word, mask, .place = place};
  const struct flow *flow = planner->flow;
  if (!flow) return step;
  const struct block *block = &flow->blocks.items[place];
  const struct block *next =
      block->kind == BLOCK_OF_CODE ? NULL : &flow->blocks.items[flow_successor(flow, place)];
  if (next && next->entrances == 1 && next > flow->blocks.items &&
      next < flow->blocks.items + flow->blocks.count - 1)
    block = next;
  step.statement = block->first;
  if (block->kind == BLOCK_IF_NOT_TAKEN) step.position = AFTER_STATEMENT;
  if (block->kind == BLOCK_IF_TAKEN)
    step.position =
        next && next > block && next->loop_depth < block->loop_depth ? ON_DETOUR : IF_BRANCH_IS_TAKEN;
  return step;
}

/* A guard is tested as soon as it is known, since there are few registers for predicates. */
static void add_guard(const struct planner *planner, struct step *step, const struct guard *guard) {
  step->guards[step->guard_count++] = *guard;
  for (uint32_t i = 0; i < guard->count; i++) {
    size_t known = guard->literals[i] / 2;
    if (planner->flow->block_of[known] != step->place || known < step->statement) continue;
    step->statement = known;
    step->position = AFTER_STATEMENT;
  }
}

/* A function's first bit stays at its start, where it shows that every thread reports. */
static void add_steps_of_set(struct planner *planner, const struct set *set, uint32_t word, uint32_t mask) {
  const struct bit_run *run = set->runs;
  for (size_t first = 0; first < run->count && run->needs->place != FLOW_NEVER_RETURNS;
       first += STEP_MAX_GUARDS) {
    struct step step = step_at(planner, run->needs->place, word, mask);
    for (size_t i = first; i < run->count && i < first + STEP_MAX_GUARDS && run->needs[i].guard.count; i++)
      add_guard(planner, &step, &run->needs[i].guard);
    if (!step.place && !step.guard_count) step.place = STEP_STAYS;
    add_step(planner, step);
  }
}

static void place_set(struct planner *planner, const struct set *set) {
  uint32_t bit = bit_for(planner, set);
  add_steps_of_set(planner, set, bit / 32, 1U << bit % 32);
}

static bool are_outcomes_of_one_decision(const struct planner *planner, const struct set *one,
                                         const struct set *other) {
  const struct required_probe *a = one->runs->needs;
  const struct required_probe *b = other->runs->needs;
  return one->runs->count == 1 && other->runs->count == 1 && a->guard.count == 1 && b->guard.count == 1 &&
         a->guard.literals[0] == (b->guard.literals[0] ^ 1) && a->place == b->place &&
         planner->flow->blocks.items[a->place].kind == BLOCK_OF_CODE;
}

/* A decision that is made at most once takes one instruction: its block sets one outcome, along with its
 * other bits, and the predicate flips both. */
static bool place_as_flip(struct planner *planner, const struct set *one, const struct set *other) {
  const struct required_probe *need = one->runs->needs;
  if (!are_outcomes_of_one_decision(planner, one, other) ||
      planner->flow->blocks.items[need->place].loop_depth || !one->is_only || !other->is_only)
    return false;
  uint32_t bit = find_free_bits(planner, 2);
  give_bit(planner, one, bit);
  give_bit(planner, other, bit + 1);
  struct step start = step_at(planner, need->place, bit / 32, 2U << bit % 32);
  struct step flip = step_at(planner, need->place, bit / 32, 3U << bit % 32);
  add_guard(planner, &flip, &need->guard);
  flip.flips = true;
  start.place = flip.place = STEP_STAYS;
  add_step(planner, start);
  add_step(planner, flip);
  return true;
}

static bool is_unconditional(const struct step *step) {
  return !step->guard_count && !step->mark && !step->otherwise;
}

static int in_text_order(const void *left, const void *right) {
  static const int ranks[] = {
      [BEFORE_STATEMENT] = 0, [IF_BRANCH_IS_TAKEN] = 1, [ON_DETOUR] = 2, [AFTER_STATEMENT] = 3};
  const struct step *a = left;
  const struct step *b = right;
  if (a->statement != b->statement) return a->statement < b->statement ? -1 : 1;
  if (a->position != b->position) return ranks[a->position] - ranks[b->position];
  if (is_unconditional(a) != is_unconditional(b)) return is_unconditional(a) ? -1 : 1;
  if (a->word != b->word) return a->word < b->word ? -1 : 1;
  return a->sequence < b->sequence ? -1 : 1;
}

static void join_steps(struct plan *plan) {
  if (!plan->steps.count) return;
  qsort(plan->steps.items, plan->steps.count, sizeof(struct step), in_text_order);
  struct step *last = plan->steps.items;
  for (const struct step *step = last + 1; step < plan->steps.items + plan->steps.count; step++) {
    if (step->statement == last->statement && step->position == last->position && step->word == last->word &&
        is_unconditional(step) && is_unconditional(last))
      last->mask |= step->mask;
    else
      *++last = *step;
  }
  plan->steps.count = (size_t)(last - plan->steps.items) + 1;
}

/* Values go first, as single bits fit any gap that they leave. */
static void place_by_set(struct planner *planner) {
  EACH(mark, &planner->plan->marks.values)
    if (mark->group_count) place_value(planner, mark);
  for (size_t i = 0; i < planner->sets.count; i++) {
    const struct set *set = &planner->sets.items[i];
    if (i + 1 < planner->sets.count && place_as_flip(planner, set, set + 1))
      i++;
    else
      place_set(planner, set);
  }
}

/* Probes that are in just the same sets and groups get the same hash. One with no code keeps 0. */
static uint64_t *find_company(const struct planner *planner, uint32_t probe_count) {
  uint64_t *company = must_calloc(probe_count + 1ULL, sizeof *company);
  uint32_t number = 0;
  EACH(set, &planner->sets) {
    for (const struct bit_run *run = set->runs; run < set->runs + set->count; run++)
      company[run->needs->probe] = hash_probe(company[run->needs->probe], number);
    number++;
  }
  EACH(mark, &planner->plan->marks.values)
    for (unsigned group = 0; group < mark->group_count; group++, number++)
      for (uint32_t bits = mark->groups[group]; bits; bits &= bits - 1) {
        uint64_t *own = &company[mark->word * 32 + lowest_bit(bits)];
        *own = hash_probe(*own, number);
      }
  return company;
}

/* Gives the bit of each probe. */
static uint32_t *give_one_bit_each(struct planner *planner, struct plan_options options) {
  struct plan *plan = planner->plan;
  SCOPED_FREE uint64_t *company = find_company(planner, options.probe_count);
  uint32_t *bit_of = must_calloc(options.probe_count + 1ULL, sizeof *bit_of);
  struct map bits = {0}; /* from 1 */
  for (uint32_t probe = 0; probe < options.probe_count; probe++) {
    if (!company[probe]) continue;
    uint64_t key = company[probe] ^ options.awaited[probe];
    if (!map_get(&bits, key)) must(map_set(&bits, key, (int64_t)bits.count + 1));
    uint32_t bit = bit_of[probe] = (uint32_t)map_get(&bits, key) - 1;
    if (bit / 32 == plan->gate_bits.count) LIST_ADD(&plan->gate_bits, 0);
    plan->gate_bits.items[bit / 32] |= (uint32_t)options.awaited[probe] << bit % 32;
    LIST_ADD(&plan->mappings, (struct bit_mapping){bit, probe});
  }
  plan->word_count = (uint32_t)plan->gate_bits.count;
  map_free(&bits);
  return bit_of;
}

/* It takes a step for each word and distance that the value's bits go to. */
static void spread_value(struct planner *planner, const struct value_mark *mark, const uint32_t *bit_of) {
  struct plan *plan = planner->plan;
  size_t first = plan->steps.count;
  for (unsigned group = 0; group < mark->group_count; group++)
    for (uint32_t bits = mark->groups[group]; bits; bits &= bits - 1) {
      uint32_t from = lowest_bit(mark->groups[group]), to = bit_of[mark->word * 32 + lowest_bit(bits)];
      struct step step = step_of_value(mark, to / 32);
      step.rotation = (to - from) % 32;
      size_t at = first;
      while (at < plan->steps.count &&
             (plan->steps.items[at].word != step.word || plan->steps.items[at].rotation != step.rotation))
        at++;
      if (at == plan->steps.count) add_step(planner, step);
      plan->steps.items[at].mask |= 1U << from;
    }
}

static uint32_t mask_in_word(const struct set *set, const uint32_t *bit_of, uint32_t word) {
  uint32_t mask = 0;
  for (const struct bit_run *run = set->runs; run < set->runs + set->count; run++)
    if (bit_of[run->needs->probe] / 32 == word) mask |= 1U << bit_of[run->needs->probe] % 32;
  return mask;
}

/* Its launch has logged the gate's bits already. */
static void spare_light_body(struct plan *plan, size_t light_start) {
  size_t kept = 0;
  EACH(step, &plan->steps) {
    uint32_t logged = step->statement >= light_start ? plan->gate_bits.items[step->word] : 0;
    step->mask &= ~(logged >> step->rotation | logged << (32 - step->rotation) % 32);
    if (step->mask) plan->steps.items[kept++] = *step;
  }
  plan->steps.count = kept;
}

/* With two bodies each probe has a single bit, so that a vector does not show which block took which. */
static void place_by_probe(struct planner *planner, struct plan_options options) {
  SCOPED_FREE uint32_t *bit_of = give_one_bit_each(planner, options);
  EACH(mark, &planner->plan->marks.values) spread_value(planner, mark, bit_of);
  EACH(set, &planner->sets)
    for (uint32_t word = 0; word < planner->plan->word_count; word++) {
      uint32_t mask = mask_in_word(set, bit_of, word);
      if (mask) add_steps_of_set(planner, set, word, mask);
    }
  spare_light_body(planner->plan, options.light_start);
}

static void place_bits(struct planner *planner, struct plan_options options) {
  struct required_probes needs = required_probes_find(&planner->plan->marks, planner->flow);
  gather_sets(planner, &needs);
  if (options.awaited)
    place_by_probe(planner, options);
  else
    place_by_set(planner);
  if (planner->flow) steps_merge(planner->plan, planner->flow);
  join_steps(planner->plan);
  free(needs.list.items);
}

static void add_early_probes(struct plan *plan, uint32_t word, uint32_t bits) {
  for (; bits; bits &= bits - 1) LIST_ADD(&plan->early_probes, word * 32 + lowest_bit(bits));
}

/* With no flow, they all are. */
static void find_early_probes(struct plan *plan, const struct flow *flow) {
  EACH(mark, &plan->marks.sure)
    if (!flow || flow->blocks.items[mark->place].may_precede_failure)
      add_early_probes(plan, mark->word, mark->bits);
  EACH(mark, &plan->marks.values)
    for (unsigned i = 0; i < mark->group_count; i++)
      if (!flow || flow->blocks.items[flow->block_of[mark->statement]].may_precede_failure)
        add_early_probes(plan, mark->word, mark->groups[i]);
}

static size_t estimate_cost(const struct plan *plan, const struct flow *flow) {
  size_t cost = 0;
  EACH(step, &plan->steps)
    cost += flow && flow->has_loop && flow->blocks.items[flow->block_of[step->statement]].loop_depth
                ? USUAL_ROUNDS
                : 1;
  return cost;
}

bool plan_function(const struct ptx_function *function, struct plan_options options, struct plan *plan) {
  *plan = (struct plan){.failures = options.failures};
  if (!may_have_marks(function)) return true;
  struct flow flow = {0};
  struct planner planner = {
      .plan = plan, .flow = !options.in_place && flow_read(function, options.failures, &flow) ? &flow : NULL};
  bool understood = marks_find(function, planner.flow, options.probe_count, &plan->marks);
  if (understood && (options.failures || options.in_place)) find_early_probes(plan, planner.flow);
  if (understood) place_bits(&planner, options);
  plan->cost = estimate_cost(plan, planner.flow);
  plan->is_brief = planner.flow && function->is_kernel && !options.awaited &&
                   function->count < (flow.has_loop ? BRIEF_STATEMENTS_WITH_LOOP : BRIEF_STATEMENTS);
  flow_free(&flow);
  free(planner.runs.items);
  free(planner.sets.items);
  free(planner.bits.items);
  return understood;
}

void plan_free(struct plan *plan) {
  marks_free(&plan->marks);
  free(plan->steps.items);
  free(plan->mappings.items);
  free(plan->early_probes.items);
  free(plan->gate_bits.items);
}
