/* The little that can be known of local variables without types: enough to tell `a < b` from a template,
 * arithmetic from a call that may throw, and a constant from a value. */
#include <string.h>

#include "instrument/cxx/scanner.h"

bool is_integer_alias(const struct scanner *s, uint32_t at) {
  static const char *const aliases[] = {"size_t",   "ssize_t",  "ptrdiff_t", "intptr_t", "uintptr_t",
                                        "int8_t",   "int16_t",  "int32_t",   "int64_t",  "uint8_t",
                                        "uint16_t", "uint32_t", "uint64_t"};
  for (size_t i = 0; i < LENGTH(aliases); i++)
    if (is_spelled(s, at, aliases[i])) return true;
  return false;
}

static uint32_t skip_type_name(const struct scanner *s, uint32_t at, struct declaration *out) {
  for (;;) {
    while (symbol_at(s, at) == S_SCOPE || symbol_at(s, at) == K_TEMPLATE) at++;
    if (!is_name(s, at)) return at;
    out->has_no_constants = s->names[symbol_at(s, at)].has_no_constants;
    bool has_arguments = symbol_at(s, at + 1) == '<' && s->names[symbol_at(s, at)].is_template;
    uint32_t after = has_arguments ? skip_angles(s, at + 1) : 0;
    at = after ? after : at + 1;
    if (symbol_at(s, at) != S_SCOPE) return at;
  }
}

/* Returns 0 if there is no type among them. */
static uint32_t skip_specifiers(const struct scanner *s, uint32_t at, uint32_t end, struct declaration *out) {
  bool has_type = false;
  while ((at = skip_attributes(s, at)) < end) {
    uint32_t symbol = symbol_at(s, at);
    out->constant |= symbol == K_CONSTEXPR;
    out->maybe_constant |= symbol == K_CONST || symbol == K_STATIC;
    out->is_const |= symbol == K_CONST;
    uint32_t body = find_type_body(s, at, end);
    if (body) {
      has_type = true;
      at = skip_group(s, body);
    } else if (symbol == K_BUILTIN_TYPE || symbol == K_AUTO) {
      has_type = true;
      out->plain = symbol == K_BUILTIN_TYPE;
      at++;
    } else if (symbol == K_CONSTEXPR || symbol == K_CONST || symbol == K_STATIC || symbol == K_QUALIFIER ||
               symbol == K_EXTERN || symbol == K_CLASS || symbol == K_ENUM) {
      at++;
    } else if (symbol == K_DECLTYPE && symbol_at(s, at + 1) == '(') {
      has_type = true;
      at = skip_group(s, at + 1);
      if (symbol_at(s, at) == S_SCOPE) at = skip_type_name(s, at, out);
    } else if (!has_type && (symbol == S_SCOPE || (is_name(s, at) && !s->variables[symbol]))) {
      has_type = true;
      at = skip_type_name(s, at, out);
      out->plain = is_integer_alias(s, at - 1);
    } else {
      break;
    }
  }
  return has_type && at < end ? at : 0;
}

static uint32_t skip_pointers(const struct scanner *s, uint32_t at) {
  for (;; at++) {
    uint32_t symbol = symbol_at(s, at);
    if (symbol != '*' && symbol != '&' && symbol != S_AND && symbol != K_CONST && symbol != K_QUALIFIER &&
        symbol != S_ELLIPSIS)
      return at;
  }
}

/* `flags & bit(i) ? a : b` starts like the declaration of a reference, but no operator follows a declarator.
 */
static bool is_followed_by_operator(const struct scanner *s, uint32_t at, uint32_t end) {
  while (at < end && skip_group(s, at) > at + 1) at = skip_group(s, at);
  uint32_t next = symbol_at(s, at);
  return at < end && next != '=' && next != ',' && next != S_ARROW && next != S_ELLIPSIS && !is_word(s, at);
}

static bool is_declarator(const struct scanner *s, uint32_t name, uint32_t end,
                          enum declaration_place place) {
  if (name >= end || !is_name(s, name)) return false;
  uint32_t after = skip_attributes(s, name + 1);
  uint32_t next = after < end ? symbol_at(s, after) : ',';
  if (is_followed_by_operator(s, after, end)) return false;
  if (next == '=' || next == '{') return true;
  if (place == IN_CONDITION) return false;
  /* `ready && start(x);` is an expression, and `T &&moved(x);` is not. */
  if (place == IN_STATEMENT && symbol_at(s, name - 1) == S_AND && is_name(s, name - 2) &&
      touches_next(s, name - 2) == touches_next(s, name - 1))
    return false;
  return next == ',' || next == '(' || next == '[';
}

static void declare(struct scanner *s, uint32_t name, enum variable_kind kind) {
  uint32_t symbol = symbol_at(s, name);
  LIST_ADD(&s->scope, (struct variable){symbol, s->variables[symbol]});
  s->variables[symbol] = kind;
}

static bool is_structured_binding(const struct scanner *s, uint32_t after_specifiers, uint32_t open) {
  return symbol_at(s, open) == '[' &&
         (symbol_at(s, after_specifiers - 1) == K_AUTO || symbol_at(s, after_specifiers - 1) == K_CONST);
}

struct declaration declare_variables(struct scanner *s, uint32_t begin, uint32_t end,
                                     enum declaration_place place) {
  struct declaration declaration = {0};
  uint32_t at = skip_specifiers(s, begin, end, &declaration);
  uint32_t name = at ? skip_pointers(s, at) : end;
  if (name < end && is_structured_binding(s, at, name)) {
    for (uint32_t each = name; each < partner_of(s, name); each++)
      if (is_name(s, each)) declare(s, each, VARIABLE_OTHER);
    return (struct declaration){.declarators = skip_group(s, name)};
  }
  if (!is_declarator(s, name, end, place)) return declaration;
  declaration.declarators = name;
  while (is_declarator(s, name, end, place)) {
    uint32_t comma = find_symbol(s, name + 1, end, ',');
    bool may_be_constant = declaration.is_const && place != IN_PARAMETER && !declaration.has_no_constants;
    if (declaration.constant || (may_be_constant && comma > name + 1 && looks_constant(s, name + 1, comma)))
      declare(s, name, VARIABLE_CONSTANT);
    else
      declare(s, name,
              declaration.plain              ? VARIABLE_PLAIN
              : declaration.has_no_constants ? VARIABLE_OBJECT
                                             : VARIABLE_OTHER);
    name = comma < end ? skip_pointers(s, comma + 1) : end;
  }
  return declaration;
}

void leave_scope(struct scanner *s, size_t scope_size) {
  while (s->scope.count > scope_size) {
    struct variable variable = s->scope.items[--s->scope.count];
    s->variables[variable.symbol] = variable.hidden;
  }
}

/* Also through a pointer that is cast in place, but `(int)(x)` is no call. */
static bool starts_arguments(const struct scanner *s, uint32_t open) {
  uint32_t before = symbol_at(s, open - 1);
  if (before != ')') return before >= FIRST_NAME || before == ']' || before == '}';
  for (uint32_t at = partner_of(s, open - 1) + 1; at < open - 1; at++)
    if (symbol_at(s, at) != K_BUILTIN_TYPE && symbol_at(s, at) != '*' && symbol_at(s, at) != K_CONST &&
        !is_integer_alias(s, at))
      return true;
  return false;
}

/* Like 3_km. */
static bool may_call_literal_operator(const struct scanner *s, uint32_t at) {
  const char *spelling = s->text + s->tokens[at].offset;
  return spelling[s->tokens[at].length - 1] != '"' && memchr(spelling + 1, '_', s->tokens[at].length - 1);
}

bool runs_other_code(const struct scanner *s, uint32_t begin, uint32_t at) {
  uint32_t symbol = symbol_at(s, at);
  return symbol == K_NEW || symbol == K_THROW || symbol == K_ASM || symbol == K_SUSPEND ||
         symbol == K_YIELD || (symbol == '(' && at > begin && starts_arguments(s, at)) ||
         (symbol == S_LITERAL && may_call_literal_operator(s, at));
}

bool is_plain_code(const struct scanner *s, uint32_t begin, uint32_t end) {
  for (uint32_t at = begin; at < end; at++) {
    uint32_t symbol = symbol_at(s, at);
    if (runs_other_code(s, begin, at)) return false;
    if (symbol < FIRST_NAME) continue;
    if (s->variables[symbol] != VARIABLE_PLAIN && !is_integer_alias(s, at)) return false;
  }
  return true;
}
