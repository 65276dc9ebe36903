/* Stepping over pieces of C++. The hard part is "<": it opens template arguments only after a name that the
 * file declares as a template, that no local variable hides, and where what follows the ">" makes sense. */
#include <string.h>

#include "instrument/scanner.h"

/* Longer lists of template arguments are taken for comparisons, which keeps the search from going quadratic.
 */
enum { MAX_ANGLE_STEPS = 4096 };

bool is_spelled(const struct scanner *s, uint32_t at, const char *word) {
  const struct token *token = &s->tokens[at];
  return token->length == strlen(word) && !memcmp(s->text + token->offset, word, token->length);
}

bool ends_operand(const struct scanner *s, uint32_t at) {
  uint32_t symbol = symbol_at(s, at);
  return symbol >= FIRST_NAME || symbol == S_LITERAL || symbol == ')' || symbol == ']' || symbol == '}' ||
         symbol == S_STEP;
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

static bool names_template(const struct scanner *s, uint32_t at) {
  uint32_t symbol = symbol_at(s, at);
  uint32_t before = symbol_at(s, at - 1);
  if (symbol == K_CAST || symbol == K_TEMPLATE) return true;
  if (symbol < FIRST_NAME) return false;
  bool qualified = before == S_SCOPE || before == '.' || before == S_ARROW;
  return before == K_TEMPLATE || (s->is_template[symbol] && (qualified || !s->variables[symbol]));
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

static bool holds_template_arguments(const struct scanner *s, uint32_t name, uint32_t after) {
  int unanswered = 0;
  bool has_logic = false;
  bool has_comma = false;
  for (uint32_t at = name + 2; at < after; at = skip_group(s, at)) {
    uint32_t symbol = symbol_at(s, at);
    unanswered += (symbol == '?') - (symbol == ':');
    has_logic |= symbol == '?' || symbol == S_OR ||
                 (symbol == S_AND && symbol_at(s, at + 1) != '>' && symbol_at(s, at + 1) != ',');
    has_comma |= symbol == ',';
  }
  uint32_t next = symbol_at(s, after);
  bool shifts = next == '>' && s->tokens[after].offset == s->tokens[after - 1].offset + 1;
  if (unanswered || shifts || next == S_LITERAL || next == '!' || next == '~') return false;
  if (!s->body || !(has_logic || has_comma)) return true;
  if (next >= FIRST_NAME) return is_in_type_position(s, name);
  bool may_start_operand = next == '(' || next == '-' || next == '+' || next == '*' || next == '&' ||
                           next == S_STEP || next == K_UNEVALUATED || next == K_CAST ||
                           next == K_BUILTIN_TYPE;
  return !has_logic || !may_start_operand || !cannot_be_constant(s, name + 2, after - 1);
}

uint32_t skip_term(const struct scanner *s, uint32_t at) {
  if (symbol_at(s, at + 1) != '<' || !names_template(s, at)) return skip_group(s, at);
  uint32_t after = skip_angles(s, at + 1);
  return after && (!is_name(s, at) || holds_template_arguments(s, at, after)) ? after : at + 1;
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
  return first == '{' && symbol_at(s, skip_group(s, open + 1)) != ',';
}

static bool is_word(const struct scanner *s, uint32_t at) {
  return symbol_at(s, at) > S_OTHER_OPERATOR || symbol_at(s, at) == S_LITERAL;
}

void spell_tokens(const struct scanner *s, uint32_t begin, uint32_t end, struct buffer *out) {
  for (uint32_t at = begin; at < end; at++) {
    if (at > begin && is_word(s, at - 1) && (is_word(s, at) || symbol_at(s, at - 1) == K_CASE))
      buffer_add_text(out, " ");
    buffer_add(out, s->text + s->tokens[at].offset, s->tokens[at].length);
  }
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
      s->is_template[symbol] = true;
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
  s->is_template[name] = true;
}

void learn_templates(struct scanner *s, uint32_t end) {
  for (uint32_t at = 1; at < end; at++) {
    if (symbol_at(s, at) != K_TEMPLATE || symbol_at(s, at + 1) != '<') continue;
    uint32_t after = skip_angles(s, at + 1);
    if (after) learn_template(s, after, end);
  }
}
