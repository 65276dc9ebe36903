#include "instrument/find/decompose.h"

#include <stdlib.h>

/* Past these a register is taken as it is. */
enum { MAX_TERMS = 300, MAX_DEPTH = 2000 };

struct sum {
  LIST(struct term) terms;
};

/* What is known of a register, for one word. A carrier is one that is set in several places. If all that it
 * is set to gets stored, that is recorded where it is set, and reading it adds nothing. */
struct expansion {
  uint32_t word; /* from 1 */
  bool is_expanded, is_tried_as_carrier, is_carrier;
  size_t first, count; /* in `parts` */
  size_t stored_at;    /* a statement, from 1 */
};

static bool add_operand(struct terms *terms, struct span operand, size_t user, struct sum *sum);

void terms_start(const struct ptx_values *values, const struct flow *flow, struct terms *terms) {
  *terms = (struct terms){.values = values, .flow = flow};
  terms->expansions = must_calloc(values->registers.count + 1, sizeof *terms->expansions);
  store_search_start(values, flow, &terms->store_search);
}

void terms_free(struct terms *terms) {
  store_search_free(&terms->store_search);
  free(terms->expansions);
  free(terms->pending.items);
  free(terms->parts.items);
  free(terms->found.items);
}

static struct expansion *expansion_of(struct terms *terms, const struct ptx_register *known) {
  struct expansion *expansion = &terms->expansions[known - terms->values->registers.items];
  if (expansion->word != terms->word + 1) *expansion = (struct expansion){.word = terms->word + 1};
  return expansion;
}

static uint32_t bits_implied_by(const struct sum *sum, const struct guard *guard) {
  uint32_t bits = 0;
  for (size_t i = 0; i < sum->terms.count; i++)
    if (guard_implies(guard, &sum->terms.items[i].guard)) bits |= sum->terms.items[i].bits;
  return bits;
}

static bool has_source(const struct sum *sum, struct span source) {
  for (size_t i = 0; i < sum->terms.count; i++)
    if (sum->terms.items[i].source.bytes == source.bytes) return true;
  return false;
}

/* Keeps the sum short: no bit stands under a guard if a weaker one has it, and `g and p` with `g and not p`
 * is `g`. */
static void add_term(struct sum *sum, struct term term) {
  if (term.source.size) {
    if (!has_source(sum, term.source)) LIST_ADD(&sum->terms, term);
    return;
  }
  for (uint32_t i = 0; i < term.guard.count; i++) {
    struct term weaker = term;
    guard_remove(&weaker.guard, term.guard.literals[i]);
    struct guard opposite = weaker.guard;
    guard_add(&opposite, term.guard.literals[i] ^ 1);
    weaker.bits &= bits_implied_by(sum, &opposite) & ~bits_implied_by(sum, &weaker.guard);
    if (weaker.bits) add_term(sum, weaker);
  }
  term.bits &= ~bits_implied_by(sum, &term.guard);
  if (!term.bits) return;
  size_t kept = 0;
  uint32_t added = term.bits;
  for (size_t i = 0; i < sum->terms.count; i++) {
    struct term other = sum->terms.items[i];
    if (!guard_compare(&other.guard, &term.guard)) term.bits |= other.bits;
    if (guard_implies(&other.guard, &term.guard))
      other.bits &= guard_compare(&other.guard, &term.guard) ? ~added : 0;
    if (other.bits || other.source.size) sum->terms.items[kept++] = other;
  }
  sum->terms.count = kept;
  LIST_ADD(&sum->terms, term);
}

static bool add_arm(const struct sum *arm, const struct sum *other, uint32_t literal, struct sum *sum) {
  for (size_t i = 0; i < arm->terms.count; i++) {
    struct term term = arm->terms.items[i];
    if (term.source.size && !has_source(other, term.source)) return false;
    if (guard_has(&term.guard, literal ^ 1)) continue;
    struct term common = term;
    common.bits &= bits_implied_by(other, &term.guard);
    add_term(sum, common);
    term.bits &= ~common.bits;
    if (term.bits && !guard_add(&term.guard, literal)) return false;
    add_term(sum, term);
  }
  return true;
}

static bool add_selection(struct terms *terms, size_t at, struct sum *sum) {
  const struct ptx_statement *selp = &terms->values->function->statements[at];
  struct sum if_true = {0};
  struct sum if_false = {0};
  uint32_t literal = 0;
  bool added = literal_of(terms->values, terms->flow, ptx_operand(selp, 3), at, &literal) &&
               add_operand(terms, ptx_operand(selp, 1), at, &if_true) &&
               add_operand(terms, ptx_operand(selp, 2), at, &if_false) &&
               add_arm(&if_true, &if_false, literal, sum) && add_arm(&if_false, &if_true, literal ^ 1, sum);
  free(if_true.terms.items);
  free(if_false.terms.items);
  return added;
}

/* These two fail if the value cannot be told later from predicates and registers that stay as they are. */
static bool add_result(struct terms *terms, size_t at, struct sum *sum) {
  const struct ptx_statement *statement = &terms->values->function->statements[at];
  if (values_is_probe_access(terms->values, statement)) return true;
  if (!only_moves_bits(statement) || terms->depth == MAX_DEPTH) return false;
  terms->depth++;
  bool added = ptx_is(statement, "selp")
                   ? add_selection(terms, at, sum)
                   : add_operand(terms, ptx_operand(statement, 1), at, sum) &&
                         (ptx_is(statement, "mov") || add_operand(terms, ptx_operand(statement, 2), at, sum));
  terms->depth--;
  return added && sum->terms.count <= MAX_TERMS;
}

static void expand(struct terms *terms, size_t definition, struct expansion *expansion) {
  struct sum sum = {0};
  if (!add_result(terms, definition, &sum)) {
    sum.terms.count = 0;
    add_term(&sum, (struct term){.source = ptx_operand(&terms->values->function->statements[definition], 0)});
  }
  expansion->is_expanded = true;
  expansion->first = terms->parts.count;
  expansion->count = sum.terms.count;
  for (size_t i = 0; i < sum.terms.count; i++) LIST_ADD(&terms->parts, sum.terms.items[i]);
  free(sum.terms.items);
}

static bool try_as_carrier(struct terms *terms, const struct ptx_register *carrier) {
  const struct ptx_values *values = terms->values;
  size_t known = terms->pending.count;
  for (uint32_t at = carrier->last_definition; at; at = values->definitions.items[at - 1].earlier) {
    const struct ptx_statement *statement = values->definitions.items[at - 1].statement;
    size_t index = (size_t)(statement - values->function->statements);
    if (values_is_probe_access(values, statement)) continue;
    if (!only_moves_bits(statement) || !is_surely_stored(&terms->store_search, index, terms->word)) {
      terms->pending.count = known;
      return false;
    }
    LIST_ADD(&terms->pending, index);
  }
  return true;
}

static bool add_operand(struct terms *terms, struct span operand, size_t user, struct sum *sum) {
  struct term constant = {0};
  if (ptx_number(operand, &constant.bits)) {
    add_term(sum, constant);
    return true;
  }
  const struct ptx_register *known = values_register(terms->values, operand);
  if (!known) return false;
  struct expansion *expansion = expansion_of(terms, known);
  size_t definition = 0;
  if (!find_only_definition(terms->values, terms->flow, operand, user, &definition)) {
    if (!expansion->is_tried_as_carrier) expansion->is_carrier = try_as_carrier(terms, known);
    expansion->is_tried_as_carrier = true;
    return expansion->is_carrier;
  }
  if (expansion->stored_at && flow_always_precedes(terms->flow, expansion->stored_at - 1, user)) return true;
  if (!expansion->is_expanded) expand(terms, definition, expansion);
  for (size_t i = 0; i < expansion->count; i++) add_term(sum, terms->parts.items[expansion->first + i]);
  return true;
}

/* If it could not be taken apart, `whole` counts as it is. */
static void keep(struct terms *terms, struct sum *sum, bool is_apart, size_t statement, struct term whole) {
  for (size_t i = 0; is_apart && i < sum->terms.count; i++) {
    sum->terms.items[i].statement = statement;
    LIST_ADD(&terms->found, sum->terms.items[i]);
  }
  if (!is_apart) LIST_ADD(&terms->found, whole);
  free(sum->terms.items);
}

void terms_of_store(struct terms *terms, size_t statement, uint32_t word, struct span value) {
  if (word != terms->word) terms->parts.count = 0;
  terms->word = word;
  terms->found.count = 0;
  struct sum sum = {0};
  keep(terms, &sum, add_operand(terms, value, statement, &sum), statement,
       (struct term){.source = value, .statement = statement});
  while (terms->pending.count) {
    size_t at = terms->pending.items[--terms->pending.count];
    struct term whole = {.source = ptx_operand(&terms->values->function->statements[at], 0),
                         .statement = at,
                         .is_result = true};
    sum = (struct sum){0};
    keep(terms, &sum, add_result(terms, at, &sum), at, whole);
  }
  const struct ptx_register *stored = values_register(terms->values, value);
  if (stored && !expansion_of(terms, stored)->stored_at)
    expansion_of(terms, stored)->stored_at = statement + 1;
}
