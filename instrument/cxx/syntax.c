/* Stepping over pieces of C++. */
#include <string.h>

#include "instrument/cxx/scanner.h"

bool is_spelled(const struct scanner *s, uint32_t at, const char *word) {
  const struct token *token = &s->tokens[at];
  return token->length == strlen(word) && !memcmp(s->text + token->offset, word, token->length);
}

bool ends_operand(const struct scanner *s, uint32_t at) {
  uint32_t symbol = symbol_at(s, at);
  return symbol >= FIRST_NAME || symbol == S_LITERAL || symbol == ')' || symbol == ']' || symbol == '}' ||
         symbol == S_STEP;
}

bool is_separator(uint32_t symbol) {
  return symbol == ',' || symbol == '=' || symbol == S_ASSIGN || symbol == '?' || symbol == ':' ||
         symbol == ';' || symbol == K_RETURN || symbol == K_THROW || symbol == K_YIELD || symbol == S_LAUNCH;
}

bool touches_next(const struct scanner *s, uint32_t at) {
  return s->tokens[at].offset + s->tokens[at].length == s->tokens[at + 1].offset;
}

bool is_on_line(const struct scanner *s, uint32_t first, uint32_t last, struct source_line place) {
  return place.file == s->tokens[last].file && place.line >= s->tokens[first].line &&
         place.line <= s->tokens[last].line;
}

bool may_join_operands(const struct scanner *s, uint32_t at) {
  uint32_t next = symbol_at(s, at + 1);
  return symbol_at(s, at) == S_OR || (symbol_at(s, at) == S_AND && next != '>' && next != ',' &&
                                      (next != S_ELLIPSIS || symbol_at(s, at + 2) != '>'));
}

static bool is_opening(uint32_t symbol) {
  return symbol == '(' || symbol == '[' || symbol == '{';
}

bool is_closing(uint32_t symbol) {
  return symbol == ')' || symbol == ']' || symbol == '}' || symbol == S_END;
}

uint32_t skip_group(const struct scanner *s, uint32_t at) {
  return (is_opening(symbol_at(s, at)) ? partner_of(s, at) : at) + 1;
}

uint32_t skip_attributes(const struct scanner *s, uint32_t at) {
  for (;;) {
    if (symbol_at(s, at) == K_ATTRIBUTE && symbol_at(s, at + 1) == '(')
      at = skip_group(s, at + 1);
    else if (symbol_at(s, at) == '[' && symbol_at(s, at + 1) == '[')
      at = skip_group(s, at);
    else
      return at;
  }
}

/* primary = "requires" ["(" ... ")"] "{" ... "}" | "(" ... ")" | qualified name */
uint32_t skip_constraint(const struct scanner *s, uint32_t at) {
  if (symbol_at(s, at) == K_REQUIRES) {
    at = symbol_at(s, at + 1) == '(' ? skip_group(s, at + 1) : at + 1;
    return symbol_at(s, at) == '{' ? skip_group(s, at) : at;
  }
  if (symbol_at(s, at) == '(' || symbol_at(s, at) == S_LITERAL) return skip_group(s, at);
  do {
    while (symbol_at(s, at) == S_SCOPE || symbol_at(s, at) == K_TEMPLATE) at++;
    if (!is_name(s, at)) break;
    bool is_trait = !strncmp(s->text + s->tokens[at].offset, "__is_", 5) && symbol_at(s, at + 1) == '(';
    at = is_trait ? skip_group(s, at + 1) : skip_term(s, at);
  } while (symbol_at(s, at) == S_SCOPE);
  return at;
}

/* clause = "requires" primary {("&&" | "||") primary} */
uint32_t skip_requires(const struct scanner *s, uint32_t at, uint32_t end) {
  do at = skip_constraint(s, at + 1);
  while (at < end && (symbol_at(s, at) == S_AND || symbol_at(s, at) == S_OR));
  return at < end ? at : end;
}

uint32_t find_symbol(const struct scanner *s, uint32_t begin, uint32_t end, uint32_t symbol) {
  uint32_t at = begin;
  while (at < end && symbol_at(s, at) != symbol) at = symbol == ';' ? skip_group(s, at) : skip_term(s, at);
  return at < end ? at : end;
}

uint32_t find_colon(const struct scanner *s, uint32_t begin, uint32_t end) {
  uint32_t questions = 0;
  for (uint32_t at = begin; at < end; at = skip_group(s, at)) {
    if (symbol_at(s, at) == '?') questions++;
    if (symbol_at(s, at) == ':' && !questions--) return at;
  }
  return end;
}

bool holds_statements(const struct scanner *s, uint32_t open) {
  for (uint32_t close = partner_of(s, open);
       symbol_at(s, open + 1) == '{' && partner_of(s, open + 1) == close - 1; close--)
    open++;
  uint32_t close = partner_of(s, open);
  uint32_t first = symbol_at(s, skip_attributes(s, open + 1));
  if (first == K_IF || first == K_FOR || first == K_WHILE || first == K_SWITCH || first == K_TRY ||
      first == S_DIRECTIVE)
    return true;
  if (open + 1 == close || find_symbol(s, open + 1, close, ';') < close) return true;
  /* A GNU designator starts like a label, but no statement follows it. */
  if (first >= FIRST_NAME && symbol_at(s, open + 2) == ':')
    for (uint32_t at = open; at < close; at++)
      if (symbol_at(s, at) == ';') return true;
  return first == '{' && symbol_at(s, skip_group(s, open + 1)) != ',';
}

bool is_word(const struct scanner *s, uint32_t at) {
  return symbol_at(s, at) > S_OTHER_OPERATOR || symbol_at(s, at) == S_LITERAL;
}

void spell_tokens(const struct scanner *s, uint32_t begin, uint32_t end, struct buffer *out) {
  for (uint32_t at = begin; at < end; at++) {
    if (at > begin && is_word(s, at - 1) && (is_word(s, at) || symbol_at(s, at - 1) == K_CASE))
      buffer_add_text(out, " ");
    buffer_add(out, s->text + s->tokens[at].offset, s->tokens[at].length);
  }
}
