/* Tells what the compiler may evaluate from what it cannot. With no lookup of names, a name may be a constant
 * if anything in the file is declared as a constant or a type by that name. */
#include <string.h>

#include "instrument/cxx/scanner.h"

/* How far a declaration is followed, which keeps the search from going quadratic. */
enum { MAX_DECLARATION_STEPS = 128 };

static void learn_name(struct scanner *s, uint32_t at) {
  if (!is_name(s, at)) return;
  struct name *name = &s->names[symbol_at(s, at)];
  name->own_constants += is_wanted(s, at);
  name->is_library_constant |= !is_wanted(s, at);
}

static bool may_be_constant(const struct scanner *s, uint32_t symbol) {
  return s->names[symbol].own_constants || s->names[symbol].is_library_constant;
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
  return may_be_constant(s, first) && symbol_at(s, partner_of(s, open) + 1) != '{' && !is_word(s, open + 2) &&
         second != '&' && second != S_AND;
}

/* Follows a declaration from `const`, `constexpr`, `typedef` or `using`. */
static void learn_declarators(struct scanner *s, uint32_t keyword) {
  bool only_const = symbol_at(s, keyword) == K_CONST;
  bool initialised = false, in_value = false;
  uint32_t at = keyword + 1;
  for (int steps = 0; steps < MAX_DECLARATION_STEPS; steps++, at = skip_term(s, at)) {
    at = skip_attributes(s, at);
    uint32_t symbol = symbol_at(s, at);
    bool calls = symbol == '(' && is_name(s, at - 1);
    bool initialises = symbol == '=' || symbol == '{' || (calls && holds_constant(s, at));
    if (!in_value &&
        (initialises || symbol == '[' || (!only_const && (calls || symbol == ';' || symbol == ','))))
      learn_name(s, at - 1);
    in_value = symbol == '=' || (in_value && symbol != ',');
    if (is_closing(symbol) || symbol == ';') return;
    if (only_const && !initialised && symbol == '*') return; /* what it points to is const */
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
  /* `using ::getenv;` says nothing new of that name. */
  bool is_alias =
      symbol == K_ALIAS && (!is_spelled(s, at, "using") || symbol_at(s, skip_attributes(s, at + 2)) == '=');
  if (symbol == K_CONST || symbol == K_CONSTEXPR || symbol == K_CONSTEVAL || is_alias)
    learn_declarators(s, at);
}

/* The variables of a class or a namespace. */
static void learn_values(struct scanner *s, uint32_t begin, uint32_t end, bool are_global) {
  for (uint32_t at = begin; at < end; at = skip_term(s, at)) {
    uint32_t next = symbol_at(s, at + 1);
    uint32_t before = symbol_at(s, at - 1);
    bool is_declared = is_name(s, at) && (next == ';' || next == ',' || next == '=' || next == '[' ||
                                          next == '{' || (next == '(' && are_global));
    if (is_declared && is_wanted(s, at) && before != '=' &&
        (before != S_SCOPE || (are_global && next == '='))) {
      s->names[symbol_at(s, at)].is_own_value = true;
      s->names[symbol_at(s, at)].is_global |= are_global;
    }
    bool points_to_function = symbol_at(s, at) == '(' && next == '*' && partner_of(s, at) == at + 3;
    if (points_to_function && is_wanted(s, at)) s->names[symbol_at(s, at + 2)].is_own_value = true;
    if (symbol_at(s, at) == '=') at = find_symbol(s, at, end - 1, ';');
  }
}

static bool declares_constants(const struct scanner *s, uint32_t keyword, uint32_t open) {
  for (uint32_t at = open + 1; at < partner_of(s, open); at = skip_group(s, at)) {
    uint32_t symbol = symbol_at(s, at);
    if (symbol == K_CONSTEXPR || symbol == K_CONSTEVAL || symbol == K_STATIC || symbol == K_ENUM) return true;
  }
  return find_symbol(s, keyword, open, ':') < open; /* a base may */
}

static void learn_scope(struct scanner *s, uint32_t at, uint32_t end) {
  if (symbol_at(s, at) == K_NAMESPACE) {
    uint32_t open = at + 1;
    while (is_name(s, open) || symbol_at(s, open) == S_SCOPE) open++;
    if (symbol_at(s, open) != '{') return;
    learn_values(s, open + 1, partner_of(s, open), true);
    s->names[symbol_at(s, open - 1)].is_own_scope = !is_spelled(s, open - 1, "std");
  }
  uint32_t open = symbol_at(s, at) == K_CLASS ? find_type_body(s, at, end) : 0;
  if (!open) return;
  learn_values(s, open + 1, partner_of(s, open), false);
  if (!is_name(s, at + 1)) return;
  s->names[symbol_at(s, at + 1)].has_no_constants = !declares_constants(s, at, open);
  s->names[symbol_at(s, at + 1)].is_own_scope = true;
}

/* Their size is never a constant, though a std::array's is. */
static bool is_container(const struct scanner *s, uint32_t at) {
  static const char *const names[] = {"vector",        "string",      "basic_string", "deque",
                                      "list",          "map",         "set",          "unordered_map",
                                      "unordered_set", "host_vector", "device_vector"};
  for (size_t i = 0; i < LENGTH(names); i++)
    if (is_spelled(s, at, names[i])) return true;
  return false;
}

/* As in `const int threads = atoi(text);`. */
static void unlearn_if_value(struct scanner *s, uint32_t keyword, uint32_t end) {
  uint32_t at = keyword + 1;
  while (at < end && (symbol_at(s, at) == K_BUILTIN_TYPE || is_name(s, at) || symbol_at(s, at) == S_SCOPE))
    at = skip_term(s, at);
  if (symbol_at(s, at) != '=' || !is_name(s, at - 1) || symbol_at(s, keyword - 1) == K_CONSTEXPR) return;
  uint32_t last = at;
  while (last < end && !is_closing(symbol_at(s, last)) && symbol_at(s, last) != ';' &&
         symbol_at(s, last) != ',' && symbol_at(s, last) != '[')
    last = skip_term(s, last);
  struct name *name = &s->names[symbol_at(s, at - 1)];
  if (name->own_constants && !looks_constant(s, at + 1, last)) name->own_constants--;
}

static bool bounds_declarator(uint32_t symbol) {
  return symbol == '=' || ends_declaration(symbol);
}

/* The name that follows a specifier, or 0. */
static uint32_t find_function_name(const struct scanner *s, uint32_t at) {
  for (int steps = 0; steps < MAX_DECLARATION_STEPS && !bounds_declarator(symbol_at(s, at)); steps++) {
    if (is_name(s, at) && symbol_at(s, at + 1) == '(') return at;
    at = skip_group(s, at);
  }
  return 0;
}

/* The alias that is made of a type, or the function that has a parameter of it; or 0. */
static uint32_t find_user_of_type(const struct scanner *s, uint32_t at) {
  bool is_parameter = is_name(s, skip_term(s, at)) || symbol_at(s, skip_term(s, at)) == '&';
  for (int steps = 0; steps < MAX_DECLARATION_STEPS && at > 1; steps++) {
    uint32_t symbol = symbol_at(s, at);
    if (symbol == '(') return is_parameter ? at - 1 : 0;
    if (bounds_declarator(symbol)) return symbol == '=' && symbol_at(s, at - 2) == K_ALIAS ? at - 1 : 0;
    at = (symbol == ')' ? partner_of(s, at) : at) - 1;
  }
  return 0;
}

/* What takes a class with a consteval constructor, as std::format does, needs a constant too. */
static void learn_consteval(struct scanner *s, uint32_t end) {
  for (uint32_t at = 1; at < end; at++) {
    uint32_t name = 0;
    if (symbol_at(s, at) == K_CONSTEVAL) name = find_function_name(s, at);
    if (name && is_wanted(s, name)) s->names[symbol_at(s, name)].is_consteval = true;
    if (s->names[symbol_at(s, at)].takes_constants) name = find_user_of_type(s, at);
    if (is_name(s, name)) s->names[symbol_at(s, name)].takes_constants = true;
  }
}

/* As in `visit(x)`, `table[i](x)` and `entry.handler(x)`. */
static void learn_call(struct scanner *s, uint32_t name) {
  uint32_t at = name + 1;
  for (int steps = 0; steps < MAX_DECLARATION_STEPS; steps++) {
    if (symbol_at(s, at) == '[')
      at = skip_group(s, at);
    else if (symbol_at(s, at) == '.' && s->names[symbol_at(s, at + 1)].is_own_value)
      at += 2;
    else
      break;
  }
  s->names[symbol_at(s, name)].is_called |= symbol_at(s, at) == '(';
}

void learn_constants(struct scanner *s, uint32_t end) {
  for (uint32_t at = 1; at < end; at++) learn_constant(s, at);
  learn_values(s, 1, end, true);
  for (uint32_t at = 1; at < end; at++) {
    if (!is_wanted(s, at)) continue;
    if (symbol_at(s, at - 1) == S_SCOPE && is_container(s, at))
      s->names[symbol_at(s, at)].has_no_constants = true;
    learn_scope(s, at, end);
  }
  for (uint32_t at = 1; at < end; at++) {
    if (symbol_at(s, at) == K_CONST && is_wanted(s, at)) unlearn_if_value(s, at, end);
    if (is_name(s, at) && is_wanted(s, at)) learn_call(s, at);
  }
  learn_consteval(s, end);
}

static bool is_builtin(const struct scanner *s, uint32_t at) {
  const char *name = s->text + s->tokens[at].offset;
  return !strncmp(name, "__builtin_", 10) || !strncmp(name, "__is_", 5) || !strncmp(name, "__has_", 6);
}

/* A library has a constant by nearly any name, so a value in the covered files wins over it. */
bool names_constant(const struct scanner *s, uint32_t at) {
  const struct name *name = &s->names[symbol_at(s, at)];
  uint32_t next = symbol_at(s, at + 1);
  bool is_foreign =
      symbol_at(s, at - 1) == S_SCOPE && !(name->is_global && s->names[symbol_at(s, at - 2)].is_own_scope);
  bool is_value = name->is_own_value && !is_foreign && next != '(' && next != '{' &&
                  !(next == '<' && touches_next(s, at));
  return name->own_constants || (name->is_library_constant && !is_value) || is_builtin(s, at);
}

bool may_need_constant(const struct scanner *s, uint32_t begin, uint32_t end) {
  for (uint32_t at = begin; at < end; at++)
    if (s->names[symbol_at(s, at)].takes_constants ||
        (is_name(s, at) && is_builtin(s, at) &&
         strncmp(s->text + s->tokens[at].offset, "__builtin_expect", 16) != 0))
      return true;
  return false;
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
    if (before == S_ARROW && is_name(s, at - 2) && s->names[symbol_at(s, at - 2)].own_constants &&
        !s->variables[symbol_at(s, at - 2)])
      continue;
    enum variable_kind kind = before == S_SCOPE || before == S_ARROW ? NOT_A_VARIABLE : s->variables[symbol];
    if (kind == VARIABLE_PLAIN || kind == VARIABLE_OBJECT) return true;
    if (kind == VARIABLE_OTHER && trust_objects && !is_asked_for_constant(s, at, constant_call_end))
      return true;
    if (kind != NOT_A_VARIABLE) continue;
    if (!names_constant(s, at)) return true;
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
