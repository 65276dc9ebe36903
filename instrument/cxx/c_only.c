/* What C has and C++ lacks. */
#include "instrument/cxx/scanner.h"

static bool lists_only_names(const struct scanner *s, uint32_t open) {
  for (uint32_t at = open + 1; is_name(s, at); at += 2)
    if (symbol_at(s, at + 1) != ',') return at + 1 == partner_of(s, open);
  return false;
}

/* definition = declarator "(" names ")" {declaration ";"} block */
uint32_t find_old_style_body(const struct scanner *s, uint32_t parameters, uint32_t at, uint32_t end) {
  uint32_t symbol = symbol_at(s, at);
  if (!is_c(s) || !parameters || symbol_at(s, at - 1) != ')' || !is_word(s, at) || symbol == K_ATTRIBUTE ||
      symbol == K_ASM || !lists_only_names(s, parameters))
    return 0;
  /* Each name has one declaration at most. */
  for (uint32_t name = parameters + 1; name < partner_of(s, parameters) && at < end; name += 2) {
    at = find_symbol(s, at, end, ';') + 1;
    if (at < end && symbol_at(s, at) == '{') return at;
  }
  return 0;
}

/* No name comes before the parentheses of a compound literal. */
uint32_t skip_nested_function(const struct scanner *s, uint32_t at, uint32_t end) {
  uint32_t first = symbol_at(s, at);
  if (first == K_IF || first == K_FOR || first == K_WHILE || first == K_SWITCH) return 0;
  for (; is_c(s) && at < end && symbol_at(s, at) != ';' && symbol_at(s, at) != '='; at = skip_group(s, at)) {
    uint32_t next = skip_group(s, at);
    if (symbol_at(s, at) == '(' && is_name(s, at - 1) && symbol_at(s, next) == '{')
      return skip_group(s, next);
  }
  return 0;
}

bool compiles_one_operand(const struct scanner *s, uint32_t open) {
  return is_spelled(s, open - 1, "_Generic") || is_spelled(s, open - 1, "__builtin_choose_expr");
}
