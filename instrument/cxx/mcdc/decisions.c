/* The sites and probes of MC/DC. A value that ends its decision has a probe already, as a condition, and that
 * tells most of what was unmasked: all of it, in `a && (b || c)`. In `(a || b) && c` it does not tell whether
 * a or b was true. Each such choice gets a probe, whose bit waits in a local word until the decision ends or
 * masks it. */

#include "common/hash.h"
#include "common/scoped.h"
#include "instrument/cxx/mcdc/masking.h"
#include "instrument/cxx/scanner.h"

struct leaf {
  const struct operand *operand;
  uint32_t number;      /* among those that are not fixed */
  uint32_t first_probe; /* of its choices; those of its predecessors come just before */
  /* Both for true, then false. */
  struct way ways[2];
  const char *assignments[2];
};

struct decision {
  struct logic logic;
  struct tree tree;
  LIST(struct leaf) leaves;
  uint32_t first_probe, end_probe; /* of all choices */
  uint64_t hash;
  const char *cause;
};

static void decision_free(struct decision *decision) {
  EACH(leaf, &decision->leaves)
    for (int i = 0; i < 2; i++) way_free(&leaf->ways[i]);
  free(decision->leaves.items);
  tree_free(&decision->tree);
}

static void give_up(struct decision *decision, const char *cause) {
  if (!decision->cause) decision->cause = cause;
}

static uint32_t read_logic(struct scanner *s, struct logic logic, struct decision *decision);

/* Literals that settle a part leave nothing to show in it. If they settled more, that would not be read. */
static bool is_left_out(const struct scanner *s, uint32_t begin, uint32_t end, enum truth harmless,
                        struct decision *decision) {
  enum truth truth = literal_truth(s, begin, end);
  if (truth == TRUTH_OPEN || truth == TRUTH_FIXED) return false;
  if (truth != harmless) give_up(decision, CANNOT_DELIMIT);
  return true;
}

static uint32_t read_operand(struct scanner *s, struct logic part, struct decision *decision) {
  if (is_left_out(s, part.begin, part.end, TRUTH_TRUE, decision)) return NO_NODE;
  EACH(operand, &s->operands) {
    if (operand->begin != part.begin || operand->end != part.end) continue;
    give_up(decision, operand->cause);
    LIST_ADD(&decision->leaves, (struct leaf){.operand = operand});
    return tree_add_operand(&decision->tree, part.is_negated, operand->is_fixed);
  }
  if (find_nested_logic(s, &part)) return read_logic(s, part, decision);
  give_up(decision, CANNOT_DELIMIT);
  return NO_NODE;
}

static uint32_t read_conjunction(struct scanner *s, struct logic logic, struct decision *decision) {
  if (is_left_out(s, logic.begin, logic.end, TRUTH_FALSE, decision)) return NO_NODE;
  uint32_t node = NO_NODE;
  for (struct logic part = logic; part.begin < logic.end; part.begin = part.end + 1) {
    part.end = find_logical(s, part.begin, logic.end);
    node = tree_join(&decision->tree, logic.is_negated ? NODE_OR : NODE_AND, node,
                     read_operand(s, part, decision));
  }
  return node;
}

static uint32_t read_logic(struct scanner *s, struct logic logic, struct decision *decision) {
  if (!descend(s)) return NO_NODE;
  uint32_t node = NO_NODE;
  if (symbol_at(s, logic.end - 1) == S_ELLIPSIS) logic.end--;
  for (struct logic part = logic; part.begin < logic.end; part.begin = part.end + 1) {
    part.end = find_logical(s, part.begin, logic.end);
    while (part.end < logic.end && symbol_at(s, part.end) == S_AND)
      part.end = find_logical(s, part.end + 1, logic.end);
    node = tree_join(&decision->tree, logic.is_negated ? NODE_AND : NODE_OR, node,
                     read_conjunction(s, part, decision));
  }
  ascend(s);
  return node;
}

/* Gives the number of choices. The hash tells decisions apart that differ only in their operators. */
static uint32_t find_ways(struct scanner *s, struct decision *decision) {
  uint32_t choices = 0, number = 0;
  decision->hash = hash_condition(s, decision->logic.begin, decision->logic.end);
  for (uint32_t at = 0; at < decision->leaves.count; at++) {
    struct leaf *leaf = &decision->leaves.items[at];
    leaf->number = number;
    number += !leaf->operand->is_fixed;
    leaf->first_probe = choices;
    for (int i = 0; i < 2; i++) {
      leaf->ways[i] = way_out(&decision->tree, (struct operand_value){at, !i});
      choices += leaf->ways[i].is_choice;
      char *assignment = assignment_to_show(&decision->tree, (struct operand_value){at, !i});
      LIST_ADD(&s->scan->labels, assignment);
      leaf->assignments[i] = assignment;
      decision->hash = hash_more_text(decision->hash, assignment);
    }
  }
  return choices;
}

static uint32_t probe_of(const struct leaf *leaf, int way) {
  if (leaf->ways[way].ends_decision) return leaf->operand->probe + (uint32_t)way;
  return leaf->first_probe + (way && leaf->ways[0].is_choice);
}

static void add_value_site(struct scanner *s, const struct decision *decision, struct operand_value shown,
                           uint32_t probe) {
  const struct leaf *leaf = &decision->leaves.items[shown.operand];
  const struct operand *first = decision->leaves.items[0].operand;
  if (leaf->operand->is_fixed) return;
  add_site(s, decision->logic.begin, decision->logic.end - 1,
           (struct site){.kind = SITE_MCDC,
                         .probe = probe,
                         .outcome = leaf->number * 2 + !shown.value,
                         .decision = decision->hash,
                         .text = leaf->assignments[!shown.value],
                         .cause = decision->cause});
  note_outcome_tokens(s, leaf->operand->begin, leaf->operand->end);
  note_first_probe(s, first->cause ? NOTES_NO_PROBE : first->probe, first->may_fold);
}

static void add_sites(struct scanner *s, const struct decision *decision) {
  EACH(leaf, &decision->leaves)
    for (int i = 0; i < 2; i++) {
      const struct way *way = &leaf->ways[i];
      if (decision->cause)
        add_value_site(s, decision, way->values.items[0], NOTES_NO_PROBE);
      else if (way->ends_decision || way->is_choice)
        EACH(shown, &way->values) add_value_site(s, decision, *shown, probe_of(leaf, i));
    }
}

/* The bits of a word that stand for probes below this one. */
static uint32_t bits_below(uint32_t probe, uint32_t word) {
  return probe / 32 > word ? UINT32_MAX : probe / 32 == word ? (1U << probe % 32) - 1 : 0;
}

static uint32_t bits_of(const struct decision *decision, struct operand_range range, uint32_t word) {
  const struct leaf *leaves = decision->leaves.items;
  uint32_t end = range.end < decision->leaves.count ? leaves[range.end].first_probe : decision->end_probe;
  return bits_below(end, word) & ~bits_below(leaves[range.begin].first_probe, word);
}

/* A choice overwrites the bits of all that it settles, so no evaluation sees what an earlier one left there.
 */
static struct mcdc_step step_for(const struct decision *decision, uint32_t at, uint32_t word) {
  const struct leaf *leaf = &decision->leaves.items[at];
  struct mcdc_step step = {.decision = decision->first_probe, .word = word};
  for (int i = 0; i < 2; i++) {
    const struct way *way = &leaf->ways[i];
    uint32_t unmasked = 0;
    EACH(range, &way->choices) unmasked |= bits_of(decision, *range, word);
    if (way->ends_decision) step.shows[i] = unmasked;
    step.keeps[i] =
        bits_of(decision, (struct operand_range){0, way->is_choice ? way->settled.begin : at}, word);
    if (!way->is_choice) continue;
    step.keeps[i] |= unmasked;
    step.adds[i] = probe_of(leaf, i) / 32 == word ? 1U << probe_of(leaf, i) % 32 : 0;
    step.changes_word |= bits_of(decision, way->settled, word) != 0;
  }
  return step;
}

static void probe_choices(struct scanner *s, struct decision *decision, uint32_t count) {
  decision->first_probe = new_probes(s, count);
  decision->end_probe = decision->first_probe + count;
  EACH(leaf, &decision->leaves) leaf->first_probe += decision->first_probe;
  for (uint32_t word = decision->first_probe / 32; word * 32 < decision->end_probe; word++) {
    declare_mcdc_word(s, decision->logic, decision->first_probe, word);
    for (uint32_t at = 0; at < decision->leaves.count; at++)
      wrap_in_mcdc_step(s, decision->leaves.items[at].operand, step_for(decision, at, word));
  }
}

void probe_decision(struct scanner *s, struct logic logic) {
  SCOPED(decision_free) struct decision decision = {.logic = logic, .cause = s->body->cause};
  if (s->body->is_silent || literal_truth(s, logic.begin, logic.end)) return;
  read_logic(s, logic, &decision);
  uint32_t choices = find_ways(s, &decision);
  if (choices && !has_room_for_variable(s, logic))
    give_up(&decision, "this decision needs a variable, and there is no room for one here");
  if (choices && !decision.cause) probe_choices(s, &decision, choices);
  add_sites(s, &decision);
}
