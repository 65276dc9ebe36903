#include "instrument/ptx/predicates.h"

#include <string.h>

bool find_only_definition(const struct ptx_values *values, const struct flow *flow, struct span name,
                          size_t user, size_t *definition) {
  const struct ptx_register *found = values_register(values, name);
  if (!found) return false;
  const struct ptx_definition *only = &values->definitions.items[found->last_definition - 1];
  *definition = (size_t)(only->statement - values->function->statements);
  return !only->earlier && !only->statement->guard.size && !only->statement->inline_asm &&
         values_register(values, ptx_operand(only->statement, 0)) == found &&
         flow_always_precedes(flow, *definition, user);
}

/* opcode = "setp." comparison "." type. Without a "u", a comparison of floats is false for NaN. */
static bool are_opposite_tests(const struct ptx_statement *a, const struct ptx_statement *b) {
  static const char *const integers[][2] = {
      {"eq", "ne"}, {"lt", "ge"}, {"le", "gt"}, {"lo", "hs"}, {"ls", "hi"}};
  static const char *const floats[][2] = {{"eq", "neu"}, {"ne", "equ"}, {"lt", "geu"},
                                          {"ge", "ltu"}, {"le", "gtu"}, {"gt", "leu"}};
  if (!ptx_is(a, "setp") || !ptx_is(b, "setp") || ptx_operand(a, 3).size || ptx_operand(b, 3).size ||
      !span_equal(ptx_operand(a, 1), ptx_operand(b, 1)) || !span_equal(ptx_operand(a, 2), ptx_operand(b, 2)))
    return false;
  struct span tests[2];
  struct span types[2];
  for (int i = 0; i < 2; i++) {
    struct span opcode = (i ? b : a)->opcode;
    const char *end = opcode.bytes + opcode.size;
    const char *test = opcode.bytes + strlen("setp.");
    const char *dot = test < end ? memchr(test, '.', (size_t)(end - test)) : NULL;
    if (!dot) return false;
    tests[i] = (struct span){test, (size_t)(dot - test)};
    types[i] = (struct span){dot, (size_t)(end - dot)};
  }
  bool is_float = span_holds(types[0], "f");
  for (size_t i = 0; span_equal(types[0], types[1]) && i < (is_float ? LENGTH(floats) : LENGTH(integers));
       i++) {
    const char *const *pair = is_float ? floats[i] : integers[i];
    if ((span_is(tests[0], pair[0]) && span_is(tests[1], pair[1])) ||
        (span_is(tests[0], pair[1]) && span_is(tests[1], pair[0])))
      return true;
  }
  return false;
}

/* The compiler spells one condition in several ways: with `not`, with `xor` and a constant, or as the
 * opposite comparison just after the first. */
static bool step_to_origin(const struct ptx_values *values, const struct flow *flow, size_t *at,
                           bool *negated) {
  const struct ptx_statement *statements = values->function->statements;
  const struct ptx_statement *statement = &statements[*at];
  struct span origin = ptx_operand(statement, 1);
  size_t found = 0;
  uint32_t flips = 1;
  if (ptx_is(statement, "xor.pred")) {
    if (!find_only_definition(values, flow, ptx_operand(statement, 2), *at, &found) ||
        !ptx_is(&statements[found], "mov") || !ptx_number(ptx_operand(&statements[found], 1), &flips))
      return false;
  } else if (*at && are_opposite_tests(statement - 1, statement)) {
    origin = ptx_operand(statement - 1, 0);
  } else if (!ptx_is(statement, "not.pred")) {
    return false;
  }
  if (!find_only_definition(values, flow, origin, *at, &found)) return false;
  *at = found;
  *negated ^= flips != 0;
  return true;
}

/* The first `selp` of the user's block to read the predicate as the user does. */
static bool find_first_reader(const struct ptx_values *values, const struct flow *flow, struct span name,
                              size_t user, size_t *reader) {
  enum { MAX_DISTANCE = 200 };
  const struct ptx_statement *statements = values->function->statements;
  const struct ptx_register *predicate = values_register(values, name);
  size_t start = flow->blocks.items[flow->block_of[user]].first;
  if (!predicate) return false;
  if (start + MAX_DISTANCE < user) start = user - MAX_DISTANCE;
  for (uint32_t at = predicate->last_definition; at; at = values->definitions.items[at - 1].earlier) {
    size_t definition = (size_t)(values->definitions.items[at - 1].statement - statements);
    if (definition >= start && definition < user) start = definition + 1;
  }
  for (*reader = start; *reader <= user; ++*reader) {
    const struct ptx_statement *statement = &statements[*reader];
    if (ptx_is(statement, "selp") && !statement->inline_asm && statement->scope == statement->whole.bytes &&
        span_equal(ptx_operand(statement, 3), name))
      return true;
  }
  return false;
}

bool literal_of(const struct ptx_values *values, const struct flow *flow, struct span predicate, size_t user,
                uint32_t *literal) {
  bool negated = span_holds(predicate, "!");
  size_t at = 0;
  struct span name = ptx_next_word(&predicate);
  if (!find_only_definition(values, flow, name, user, &at) &&
      !find_first_reader(values, flow, name, user, &at))
    return false;
  while (step_to_origin(values, flow, &at, &negated)) continue;
  *literal = (uint32_t)at * 2 + negated;
  return true;
}

bool guard_has(const struct guard *guard, uint32_t literal) {
  for (uint32_t i = 0; i < guard->count; i++)
    if (guard->literals[i] == literal) return true;
  return false;
}

bool guard_add(struct guard *guard, uint32_t literal) {
  if (guard_has(guard, literal)) return true;
  if (guard->count == GUARD_MAX_LITERALS) return false;
  uint32_t at = guard->count++;
  for (; at && guard->literals[at - 1] > literal; at--) guard->literals[at] = guard->literals[at - 1];
  guard->literals[at] = literal;
  return true;
}

void guard_remove(struct guard *guard, uint32_t literal) {
  struct guard rest = {0};
  for (uint32_t i = 0; i < guard->count; i++)
    if (guard->literals[i] != literal) rest.literals[rest.count++] = guard->literals[i];
  *guard = rest;
}

bool guard_implies(const struct guard *stronger, const struct guard *weaker) {
  for (uint32_t i = 0; i < weaker->count; i++)
    if (!guard_has(stronger, weaker->literals[i])) return false;
  return true;
}

/* By the latest predicate first, which is where a guard can be tested. */
int guard_compare(const struct guard *a, const struct guard *b) {
  for (uint32_t i = 1; i <= a->count && i <= b->count; i++)
    if (a->literals[a->count - i] != b->literals[b->count - i])
      return a->literals[a->count - i] < b->literals[b->count - i] ? -1 : 1;
  return (a->count > b->count) - (a->count < b->count);
}
