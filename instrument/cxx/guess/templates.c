/* Whether a "<" opens template arguments. Only the compiler knows, so this guesses. A wrong guess changes no
 * meaning, since edits.c makes the compiler reject it, and the other reading is tried next. */
#include "instrument/cxx/scanner.h"

/* Longer lists of template arguments are taken for comparisons, which keeps the search from going quadratic.
 */
enum { MAX_ANGLE_STEPS = 4096 };

static bool names_template(const struct scanner *s, uint32_t at) {
  uint32_t symbol = symbol_at(s, at);
  uint32_t before = symbol_at(s, at - 1);
  if (symbol == K_CAST || symbol == K_TEMPLATE) return true;
  if (symbol < FIRST_NAME) return false;
  bool qualified = before == S_SCOPE || before == '.' || before == S_ARROW;
  return before == K_TEMPLATE || (s->names[symbol].is_template && (qualified || !s->variables[symbol]));
}

uint32_t skip_angles(const struct scanner *s, uint32_t open) {
  uint32_t depth = 1;
  uint32_t at = open + 1;
  for (int steps = 0; steps < MAX_ANGLE_STEPS; steps++, at = skip_group(s, at)) {
    uint32_t symbol = symbol_at(s, at);
    if (is_closing(symbol) || symbol == ';' || symbol == S_ASSIGN) return 0;
    if (symbol == '<' && names_template(s, at - 1)) depth++;
    if (symbol == '>' && !--depth) return at + 1;
  }
  return 0;
}

/* Whether only a type can stand here, so that a name may follow the ">". */
static bool is_in_type_position(const struct scanner *s, uint32_t name) {
  uint32_t at = name - 1;
  while (symbol_at(s, at) == S_SCOPE && at > 1) at -= is_name(s, at - 1) ? 2 : 1;
  uint32_t before = symbol_at(s, at);
  return before == ';' || before == '{' || before == '}' || before == K_CONST || before == K_QUALIFIER ||
         before == K_STATIC || before == K_CONSTEXPR;
}

static bool may_start_operand(uint32_t symbol) {
  return symbol >= FIRST_NAME || symbol == '(' || symbol == '-' || symbol == '+' || symbol == '*' ||
         symbol == '&' || symbol == S_STEP || symbol == S_SCOPE || symbol == K_UNEVALUATED ||
         symbol == K_CAST || symbol == K_BUILTIN_TYPE;
}

/* What stands between the "<" and the ">". Brackets are skipped, but for the last field. */
struct contents {
  int unanswered; /* each "?" adds one, and each ":" takes one away */
  bool has_decision, has_comma, repeats_name;
  bool has_decision_at_any_depth;
};

static struct contents read_contents(const struct scanner *s, uint32_t name, uint32_t after) {
  struct contents contents = {0};
  for (uint32_t at = name + 2; at < after; at = skip_group(s, at)) {
    uint32_t symbol = symbol_at(s, at);
    contents.unanswered += (symbol == '?') - (symbol == ':');
    contents.has_decision |= symbol == '?' || may_join_operands(s, at);
    contents.has_comma |= symbol == ',';
    contents.repeats_name |= symbol == symbol_at(s, name);
  }
  for (uint32_t at = name + 2; at < after && !contents.has_decision_at_any_depth; at++)
    contents.has_decision_at_any_depth = symbol_at(s, at) == '?' || may_join_operands(s, at);
  return contents;
}

struct angles read_angles(const struct scanner *s, uint32_t name) {
  const struct angles comparison = {0};
  if (symbol_at(s, name + 1) != '<' || !names_template(s, name)) return comparison;
  uint32_t after = skip_angles(s, name + 1);
  const struct angles arguments = {.after = after};
  if (!after || !is_name(s, name) || symbol_at(s, name - 1) == K_TEMPLATE) return arguments;
  struct contents contents = read_contents(s, name, after);
  uint32_t next = symbol_at(s, after);
  bool is_tight = touches_next(s, after - 1);
  if (contents.unanswered || (next == '>' && is_tight) || next == S_LITERAL || next == '!' || next == '~')
    return comparison;
  if (!s->body || !(contents.has_decision_at_any_depth || contents.has_comma) || !may_start_operand(next) ||
      (next == S_SCOPE && is_tight))
    return arguments;
  if (next >= FIRST_NAME && !is_in_type_position(s, name)) return comparison;
  bool is_likely =
      touches_next(s, name) &&
      !(contents.has_decision && (contents.repeats_name || cannot_be_constant(s, name + 2, after - 1)));
  if (is_likely == (times_rejected(s, name, after) == 1)) return (struct angles){.doubt_end = after};
  return (struct angles){.after = after, .may_hide_decision = contents.has_decision_at_any_depth};
}

uint32_t skip_term(const struct scanner *s, uint32_t at) {
  uint32_t after = read_angles(s, at).after;
  return after ? after : skip_group(s, at);
}

/* What a template declares is the last name before its parameters, bases, body or initialiser. */
static void learn_template(struct scanner *s, uint32_t at, uint32_t end) {
  uint32_t name = 0;
  while ((at = skip_attributes(s, at)) < end) {
    uint32_t symbol = symbol_at(s, at);
    if (symbol == K_REQUIRES) {
      at = skip_requires(s, at, end);
    } else if ((symbol == K_DECLTYPE || symbol == K_NOEXCEPT) && symbol_at(s, at + 1) == '(') {
      at = skip_group(s, at + 1);
    } else if (is_name(s, at) && symbol_at(s, at + 1) == '<') {
      s->names[symbol].is_template = true;
      uint32_t after = skip_angles(s, at + 1);
      at = after ? after : end;
    } else if (is_word(s, at) || symbol == S_SCOPE || symbol == '*' || symbol == '&' || symbol == S_AND) {
      if (symbol == K_OPERATOR || symbol == K_TEMPLATE) return;
      if (is_name(s, at) && !is_spelled(s, at, "final")) name = symbol;
      at++;
    } else {
      break;
    }
  }
  s->names[name].is_template = true;
}

void learn_templates(struct scanner *s, uint32_t end) {
  for (uint32_t at = 1; at < end; at++) {
    if (symbol_at(s, at) != K_TEMPLATE || symbol_at(s, at + 1) != '<') continue;
    uint32_t after = skip_angles(s, at + 1);
    if (after) learn_template(s, after, end);
  }
}
