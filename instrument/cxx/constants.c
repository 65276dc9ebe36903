/* Tells what the compiler may evaluate from what it cannot. With no lookup of names, a name may be a constant
 * if anything in the file is declared as a constant or a type by that name. */
#include <string.h>

#include "instrument/cxx/scanner.h"

/* How far a declaration is followed, which keeps the search from going quadratic. */
enum { MAX_DECLARATION_STEPS = 128 };

static void learn_name(struct scanner *s, uint32_t at) {
  if (is_name(s, at)) s->may_be_constant[symbol_at(s, at)] = true;
}

static void learn_enumerators(struct scanner *s, uint32_t at) {
  for (int steps = 0; symbol_at(s, at) != '{'; steps++, at = skip_group(s, at)) {
    if (steps == MAX_DECLARATION_STEPS || is_closing(symbol_at(s, at)) || symbol_at(s, at) == ';') return;
    learn_name(s, at);
  }
  for (uint32_t each = at + 1; each < partner_of(s, at); each = skip_group(s, each))
    if (each == at + 1 || symbol_at(s, each - 1) == ',') learn_name(s, each);
}

static void learn_template_parameters(struct scanner *s, uint32_t open) {
  uint32_t after = skip_angles(s, open);
  for (uint32_t at = open + 1; at < after; at = skip_group(s, at)) learn_name(s, at);
}

/* As in `const int width(lanes)`. A function's parameter has a type, which may look the same if it has no
 * name. */
static bool holds_constant(const struct scanner *s, uint32_t open) {
  uint32_t first = symbol_at(s, open + 1);
  uint32_t second = symbol_at(s, open + 2);
  if (first == S_LITERAL || first == K_UNEVALUATED || first == '-' || first == '(') return true;
  return s->may_be_constant[first] && symbol_at(s, partner_of(s, open) + 1) != '{' && !is_word(s, open + 2) &&
         second != '&' && second != S_AND;
}

/* Follows a declaration from `const`, `constexpr`, `typedef` or `using`. */
static void learn_declarators(struct scanner *s, uint32_t keyword) {
  bool only_const = symbol_at(s, keyword) == K_CONST;
  bool initialised = false;
  uint32_t at = keyword + 1;
  for (int steps = 0; steps < MAX_DECLARATION_STEPS; steps++, at = skip_term(s, at)) {
    at = skip_attributes(s, at);
    uint32_t symbol = symbol_at(s, at);
    bool calls = symbol == '(' && is_name(s, at - 1);
    bool initialises = symbol == '=' || symbol == '{' || (calls && holds_constant(s, at));
    if (initialises || symbol == '[' || (!only_const && (calls || symbol == ';' || symbol == ',')))
      learn_name(s, at - 1);
    if (is_closing(symbol) || symbol == ';') return;
    if (!initialised && (calls || (only_const && symbol == ',') || (symbol == '{' && !is_name(s, at - 1))))
      return;
    initialised |= initialises;
  }
}

static void learn_constant(struct scanner *s, uint32_t at) {
  uint32_t symbol = symbol_at(s, at);
  if (symbol == K_ENUM) learn_enumerators(s, at);
  if (symbol == K_CLASS) learn_name(s, skip_attributes(s, at + 1));
  if (symbol == K_TEMPLATE && symbol_at(s, at + 1) == '<') learn_template_parameters(s, at + 1);
  if (symbol == K_CONST || symbol == K_CONSTEXPR || symbol == K_CONSTEVAL || symbol == K_ALIAS)
    learn_declarators(s, at);
}

static void learn_members(struct scanner *s, uint32_t open) {
  for (uint32_t at = open + 1; open && at < partner_of(s, open); at = skip_term(s, at)) {
    uint32_t next = symbol_at(s, at + 1);
    bool is_declared = is_name(s, at) && (next == ';' || next == ',' || next == '=' || next == '[');
    uint32_t before = symbol_at(s, at - 1);
    if (is_declared && before != '=' && before != S_SCOPE && !s->may_be_constant[symbol_at(s, at)])
      s->is_data_member[symbol_at(s, at)] = true;
    if (symbol_at(s, at) == '=') at = find_symbol(s, at, partner_of(s, open) - 1, ';');
  }
}

/* A library has a constant by nearly any name, so a member that is none in the covered files wins over it. */
void learn_constants(struct scanner *s, uint32_t end) {
  const bool *wanted = s->options->wanted_files;
  for (uint32_t at = 1; at < end; at++)
    if (wanted[s->tokens[at].file]) learn_constant(s, at);
  for (uint32_t at = 1; at < end; at++)
    if (symbol_at(s, at) == K_CLASS && wanted[s->tokens[at].file])
      learn_members(s, find_type_body(s, at, end));
  for (uint32_t at = 1; at < end; at++)
    if (!wanted[s->tokens[at].file]) learn_constant(s, at);
}

static bool is_builtin(const struct scanner *s, uint32_t at) {
  const char *name = s->text + s->tokens[at].offset;
  return !strncmp(name, "__builtin_", 10) || !strncmp(name, "__is_", 5) || !strncmp(name, "__has_", 6);
}

static bool names_constant(const struct scanner *s, uint32_t at) {
  uint32_t symbol = symbol_at(s, at);
  uint32_t next = symbol_at(s, at + 1);
  bool is_member = s->is_data_member[symbol] && symbol_at(s, at - 1) != S_SCOPE && next != '(' &&
                   next != '{' && !(next == '<' && touches_next(s, at));
  return s->may_be_constant[symbol] && !is_member;
}

/* An object that is no constant can still answer with one, as in `array.size()` and `size(array)`. */
static bool is_asked_for_constant(const struct scanner *s, uint32_t at, uint32_t constant_call_end) {
  return at < constant_call_end || (symbol_at(s, at + 1) == '.' && names_constant(s, at + 2));
}

static bool reads_value(const struct scanner *s, uint32_t begin, uint32_t end, bool trust_objects) {
  uint32_t constant_call_end = 0;
  for (uint32_t at = begin; at < end; at++) {
    uint32_t symbol = symbol_at(s, at);
    uint32_t before = symbol_at(s, at - 1);
    uint32_t next = symbol_at(s, at + 1);
    if ((symbol == K_UNEVALUATED || symbol == K_DECLTYPE || symbol == K_NOEXCEPT) && next == '(')
      at = partner_of(s, at + 1);
    if (symbol < FIRST_NAME || next == S_SCOPE || before == '.' || before == K_UNEVALUATED) continue;
    enum variable_kind kind = before == S_SCOPE || before == S_ARROW ? NOT_A_VARIABLE : s->variables[symbol];
    if (kind == VARIABLE_PLAIN) return true;
    if (kind == VARIABLE_OTHER && trust_objects && !is_asked_for_constant(s, at, constant_call_end))
      return true;
    if (kind != NOT_A_VARIABLE) continue;
    if (!names_constant(s, at) && !is_builtin(s, at)) return true;
    if (next == '(' && at >= constant_call_end) constant_call_end = partner_of(s, at + 1);
  }
  return false;
}

bool looks_constant(const struct scanner *s, uint32_t begin, uint32_t end) {
  return !reads_value(s, begin, end, true);
}

bool cannot_be_constant(const struct scanner *s, uint32_t begin, uint32_t end) {
  return reads_value(s, begin, end, false);
}

bool holds_constant_operand(const struct scanner *s, uint32_t begin, uint32_t end) {
  for (uint32_t at = begin; at <= end; at++) {
    if (at < end && !may_join_operands(s, at)) continue;
    if (looks_constant(s, begin, at)) return true;
    begin = at + 1;
  }
  return false;
}
