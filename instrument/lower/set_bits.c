#include "instrument/lower/set_bits.h"

#include "common/map.h"
#include "common/scoped.h"

/* Scratch registers, which device/flush.ptx declares. */
#define ANY "%cucov_any"
#define ALL "%cucov_all"
#define ONE "%cucov_one"
#define SEEN "%cucov_seen" /* and the index of a `selp`: the predicate as that saw it */

static void add_value(struct buffer *out, const struct step *step) {
  const struct value_mark *mark = step->mark;
  buffer_printf(out, "and.b32 %s, %.*s, %u;\n", FLUSH_VALUE, SPAN(mark->value), step->mask);
  if (step->rotation)
    buffer_printf(out, "shf.l.wrap.b32 %s, %s, %s, %u;\n", FLUSH_VALUE, FLUSH_VALUE, FLUSH_VALUE,
                  step->rotation);
  if (!mark->pointer.size) return;
  buffer_printf(out, "setp.eq.s%d %s, %.*s, %d;\n", span_holds(mark->pointer, "%rd") ? 64 : 32, ONE,
                SPAN(mark->pointer), (int)mark->address);
  buffer_printf(out, "selp.b32 %s, %s, 0, %s;\n", FLUSH_VALUE, FLUSH_VALUE, ONE);
}

static void add_predicate(struct buffer *out, const char *result, struct span predicate, bool negated) {
  buffer_printf(out, "%s.pred %s, %.*s;\n", negated ? "not" : "mov", result, SPAN(predicate));
}

static void add_literal(struct buffer *out, const struct ptx_function *function, uint32_t literal) {
  const struct ptx_statement *origin = &function->statements[literal / 2];
  if (ptx_is(origin, "selp"))
    buffer_printf(out, "%s.pred %s, %s%u;\n", literal % 2 ? "not" : "mov", ONE, SEEN, literal / 2);
  else
    add_predicate(out, ONE, ptx_operand(origin, 0), literal % 2);
}

/* `result` becomes `operand`, or is joined with it. */
static void add_join(struct buffer *out, const char *operation, const char *result, const char *operand,
                     bool is_first) {
  if (is_first)
    buffer_printf(out, "mov.pred %s, %s;\n", result, operand);
  else
    buffer_printf(out, "%s.pred %s, %s, %s;\n", operation, result, result, operand);
}

/* Sets ANY, if the step has a condition. */
static bool add_condition(struct buffer *out, const struct ptx_function *function, const struct step *step) {
  for (unsigned i = 0; i < step->guard_count; i++) {
    for (uint32_t j = 0; j < step->guards[i].count; j++) {
      add_literal(out, function, step->guards[i].literals[j]);
      add_join(out, "and", ALL, ONE, !j);
    }
    add_join(out, "or", ANY, ALL, !i);
  }
  if (step->position != IF_BRANCH_IS_TAKEN) return step->guard_count;
  struct span taken = function->statements[step->statement].guard;
  bool negated = span_holds(taken, "!");
  add_predicate(out, ONE, ptx_next_word(&taken), negated);
  add_join(out, "and", ANY, ONE, !step->guard_count);
  return true;
}

/* A select takes only one constant, and the XOR is free in the OR that follows. */
static void add_choice(struct buffer *out, const struct ptx_function *function, const struct step *step) {
  add_literal(out, function, step->choice);
  buffer_printf(out, "selp.b32 %s, %u, 0, %s;\n", FLUSH_VALUE, step->mask ^ step->otherwise, ONE);
  buffer_printf(out, "xor.b32 %s, %s, %u;\n", FLUSH_VALUE, FLUSH_VALUE, step->otherwise);
}

static void add_step(struct buffer *out, const struct ptx_function *function, const struct step *step,
                     const struct flush *flush, bool eager) {
  buffer_add_text(out, "\n");
  if (step->mark)
    add_value(out, step);
  else if (step->otherwise)
    add_choice(out, function, step);
  else
    buffer_printf(out, "mov.b32 %s, %u;\n", FLUSH_VALUE, step->mask);
  if (eager) {
    flush_add_eager(out, flush, step->word);
    return;
  }
  if (add_condition(out, function, step)) buffer_add_text(out, "@" ANY " ");
  buffer_printf(out, "%s.b32 %s%u, %s%u, %s;\n", step->flips ? "xor" : "or", FLUSH_BITS, step->word,
                FLUSH_BITS, step->word, FLUSH_VALUE);
}

static bool is_same_detour(const struct step *a, const struct step *b) {
  return a->statement == b->statement && a->position == b->position;
}

static void keep_predicate(struct splices *splices, const struct ptx_function *function, uint32_t literal,
                           struct map *kept) {
  const struct ptx_statement *origin = &function->statements[literal / 2];
  if (!ptx_is(origin, "selp") || map_get(kept, literal / 2)) return;
  must(map_set(kept, literal / 2, true));
  buffer_printf(splice_at(splices, span_end(function->head) + 1, 0), ".reg .pred %s%u;\n", SEEN, literal / 2);
  buffer_printf(splice_at(splices, span_end(origin->whole), 0), "\nmov.pred %s%u, %.*s;", SEEN, literal / 2,
                SPAN(ptx_operand(origin, 3)));
}

static void keep_predicates(struct splices *splices, const struct ptx_function *function,
                            const struct plan *plan) {
  SCOPED(map_free) struct map kept = {0};
  EACH(step, &plan->steps) {
    if (step->otherwise) keep_predicate(splices, function, step->choice, &kept);
    for (const struct guard *guard = step->guards; guard < step->guards + step->guard_count; guard++)
      for (uint32_t i = 0; i < guard->count; i++)
        keep_predicate(splices, function, guard->literals[i], &kept);
  }
}

/* Whether every thread that gets to an eager step has published its bits, as in the later rounds of an
 * unrolled loop. `published` has those of each word since the last label. */
static bool repeats(const struct ptx_function *function, const struct step *step, const struct step *previous,
                    struct map *published) {
  for (size_t i = previous ? previous->statement : 0; i <= step->statement && published->count; i++)
    if (function->statements[i].kind == PTX_LABEL) map_free(published);
  int64_t bits = map_get(published, step->word);
  if (!step->mark) must(map_set(published, step->word, bits | step->mask));
  return !step->mark && !(step->mask & ~bits);
}

/* Detours stand after the function's own code, which is kept from falling into them. */
void steps_add(struct splices *splices, const struct ptx_function *function, const struct plan *plan,
               const struct flush *flush, bool eager) {
  keep_predicates(splices, function, plan);
  SCOPED(map_free) struct map published = {0};
  for (size_t i = 0; i < plan->steps.count; i++) {
    const struct step *step = &plan->steps.items[i];
    if (eager && repeats(function, step, i ? step - 1 : NULL, &published)) continue;
    const struct ptx_statement *statement = &function->statements[step->statement];
    if (step->position != ON_DETOUR) {
      /* A flush may stand before a call's sequence, and the step must come first. */
      const char *at = statement->inline_asm ? statement->whole.bytes : statement->scope;
      if (step->position == AFTER_STATEMENT) at = span_end(statement->whole);
      add_step(splice_at(splices, at, 0), function, step, flush, eager);
      continue;
    }
    if (!i || !is_same_detour(step - 1, step)) {
      buffer_printf(splice_at(splices, statement->operands.bytes, statement->operands.size),
                    "$cucov_detour_%zu", step->statement);
      buffer_printf(splice_at(splices, function->end, 0), "bra %s;\n$cucov_detour_%zu:", FLUSH_LABEL,
                    step->statement);
    }
    struct buffer *out = splice_at(splices, function->end, 0);
    add_step(out, function, step, flush, eager);
    if (i + 1 == plan->steps.count || !is_same_detour(step, step + 1))
      buffer_printf(out, "bra %.*s;\n", SPAN(statement->operands));
  }
}
