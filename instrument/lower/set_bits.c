#include "instrument/lower/set_bits.h"

/* Scratch registers, which device/flush.ptx declares. */
#define ANY "%cucov_any"
#define ALL "%cucov_all"
#define ONE "%cucov_one"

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
      uint32_t literal = step->guards[i].literals[j];
      add_predicate(out, ONE, ptx_operand(&function->statements[literal / 2], 0), literal % 2);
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

static void add_step(struct buffer *out, const struct ptx_function *function, const struct step *step,
                     const struct flush *flush, bool eager) {
  buffer_add_text(out, "\n");
  if (step->mark)
    add_value(out, step);
  else
    buffer_printf(out, "mov.b32 %s, %u;\n", FLUSH_VALUE, step->mask);
  if (eager) {
    flush_add_eager(out, flush, step->word);
    return;
  }
  bool is_conditional = add_condition(out, function, step);
  if (step->otherwise)
    buffer_printf(out, "selp.b32 %s, %u, %u, %s;\n", FLUSH_VALUE, step->mask, step->otherwise, ANY);
  else if (is_conditional)
    buffer_add_text(out, "@" ANY " ");
  buffer_printf(out, "%s.b32 %s%u, %s%u, %s;\n", step->flips ? "xor" : "or", FLUSH_BITS, step->word,
                FLUSH_BITS, step->word, FLUSH_VALUE);
}

static bool is_same_detour(const struct step *a, const struct step *b) {
  return a->statement == b->statement && a->position == b->position;
}

/* Detours stand after the function's own code, which is kept from falling into them. */
void steps_add(struct splices *splices, const struct ptx_function *function, const struct plan *plan,
               const struct flush *flush, bool eager) {
  for (size_t i = 0; i < plan->steps.count; i++) {
    const struct step *step = &plan->steps.items[i];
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
