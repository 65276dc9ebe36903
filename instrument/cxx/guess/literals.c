/* Conditions that literals settle, like `0`, `!"why"` and `false && x`. No run can make them go the other
 * way, so they have no outcomes. */
#include <string.h>

#include "instrument/cxx/scanner.h"

enum { MAX_DEPTH = 16 };

bool is_zero(const struct scanner *s, uint32_t at) {
  const char *spelling = s->text + s->tokens[at].offset;
  return is_spelled(s, at, "__null") ||
         (*spelling == '0' && strspn(spelling, "0xXbBuUlL") >= s->tokens[at].length);
}

static enum truth truth_of_literal(const struct scanner *s, uint32_t at) {
  if (is_zero(s, at) || is_spelled(s, at, "false") || is_spelled(s, at, "nullptr")) return TRUTH_FALSE;
  return strchr("123456789t\"", s->text[s->tokens[at].offset]) ? TRUTH_TRUE : TRUTH_FIXED;
}

bool holds_only_literals(const struct scanner *s, uint32_t begin, uint32_t end) {
  for (uint32_t at = begin; at < end; at++) {
    uint32_t symbol = symbol_at(s, at);
    bool reads_memory = symbol == '*' && (symbol_at(s, at + 1) == '(' || symbol_at(s, at + 1) == K_CAST) &&
                        (at == begin || !ends_operand(s, at - 1));
    bool may_be_object = symbol > S_OTHER_OPERATOR && symbol != K_BUILTIN_TYPE && symbol != K_CAST &&
                         symbol != K_UNEVALUATED && !is_spelled(s, at, "__builtin_expect");
    if (reads_memory || may_be_object || symbol == '[') return false;
  }
  return true;
}

bool asks_if_compiling(const struct scanner *s, uint32_t at) {
  return symbol_at(s, at + 1) == '(' &&
         (is_spelled(s, at, "is_constant_evaluated") || is_spelled(s, at, "__builtin_is_constant_evaluated"));
}

static enum truth truth_of(const struct scanner *s, uint32_t begin, uint32_t end, int depth);

/* operand = {"!"} (literal | ["static_cast<bool>"] "(" expression ")" | that question) */
static enum truth truth_of_operand(const struct scanner *s, uint32_t begin, uint32_t end, int depth) {
  uint32_t at = begin;
  while (symbol_at(s, at) == '!') at++;
  bool negated = (at - begin) % 2;
  if (symbol_at(s, at) == K_CAST && is_spelled(s, at + 2, "bool")) at = skip_term(s, at);
  while (symbol_at(s, at) == S_SCOPE || (is_name(s, at) && symbol_at(s, at + 1) == S_SCOPE)) at++;
  enum truth truth = TRUTH_OPEN;
  if (asks_if_compiling(s, at) && at + 3 == end)
    truth = TRUTH_FALSE; /* in any run */
  else if (symbol_at(s, at) == S_LITERAL && at + 1 == end)
    truth = truth_of_literal(s, at);
  else if (symbol_at(s, at) == '(' && partner_of(s, at) == end - 1 && depth < MAX_DEPTH)
    truth = truth_of(s, at + 1, end - 1, depth + 1);
  else if (begin < end && holds_only_literals(s, begin, end))
    truth = TRUTH_FIXED;
  if (!negated || truth == TRUTH_OPEN || truth == TRUTH_FIXED) return truth;
  return truth == TRUTH_TRUE ? TRUTH_FALSE : TRUTH_TRUE;
}

/* `joint` is S_OR or S_AND. */
static enum truth truth_of_chain(const struct scanner *s, uint32_t begin, uint32_t end, uint32_t joint,
                                 int depth) {
  enum truth decisive = joint == S_OR ? TRUTH_TRUE : TRUTH_FALSE;
  enum truth all = joint == S_OR ? TRUTH_FALSE : TRUTH_TRUE;
  for (uint32_t at = begin, next = 0; at <= end; at = next + 1) {
    next = find_symbol(s, at, end, joint);
    enum truth truth =
        joint == S_OR ? truth_of_chain(s, at, next, S_AND, depth) : truth_of_operand(s, at, next, depth);
    if (truth == decisive) return truth;
    if (all != TRUTH_OPEN && (truth == TRUTH_OPEN || truth == TRUTH_FIXED)) all = truth;
  }
  return all;
}

/* What follows the last comma gives the value, unless that comma may part template arguments. */
static enum truth truth_of(const struct scanner *s, uint32_t begin, uint32_t end, int depth) {
  uint32_t last = begin;
  bool follows_angle = false;
  for (uint32_t at = begin; at < end; at = skip_term(s, at)) {
    uint32_t symbol = symbol_at(s, at);
    follows_angle |= symbol == '<';
    if (symbol == ',' && !follows_angle)
      last = at + 1;
    else if (is_separator(symbol))
      return holds_only_literals(s, begin, end) ? TRUTH_FIXED : TRUTH_OPEN;
  }
  return truth_of_chain(s, last, end, S_OR, depth);
}

enum truth literal_truth(const struct scanner *s, uint32_t begin, uint32_t end) {
  return truth_of(s, begin, end, 0);
}
