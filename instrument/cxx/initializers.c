/* What runs outside any body: the initialisers of constructors, globals and members, and default arguments.
 */
#include <string.h>

#include "instrument/cxx/scanner.h"

static bool is_harmless_literal(const struct scanner *s, uint32_t at) {
  char first = s->text[s->tokens[at].offset];
  return strchr("0123456789.tfn", first) && !is_zero(s, at);
}

/* After a comma, 0 is no null pointer, a string fills no array, and a constant in braces may not narrow. */
static bool may_follow_comma(const struct scanner *s, uint32_t open, uint32_t begin, uint32_t end) {
  uint32_t first = symbol_at(s, begin);
  if (first == '{' || first == '.' || first == '[' || symbol_at(s, end - 1) == S_ELLIPSIS ||
      times_rejected(s, begin, end))
    return false;
  for (uint32_t at = begin; at < end; at = skip_group(s, at))
    if (symbol_at(s, at) == ',') return false; /* it may part two arguments after all */
  if (symbol_at(s, open) == '{') return cannot_be_constant(s, begin, end) || !looks_constant(s, begin, end);
  while (symbol_at(s, begin) == '(' && partner_of(s, begin) == end - 1) begin++, end--;
  return symbol_at(s, begin) != S_LITERAL || symbol_at(s, end - 1) != S_LITERAL ||
         is_harmless_literal(s, begin);
}

/* nvcc's front end garbles an initializer_list that holds a comma expression. So of braces around one call,
 * this gives that call's parenthesis, and of others 0. */
static uint32_t open_for_probes(const struct scanner *s, uint32_t open) {
  if (symbol_at(s, open) != '{' || s->options->is_without_cuda || s->body->single_return) return open;
  uint32_t close = partner_of(s, open), at = open + 1;
  while (is_name(s, at) || symbol_at(s, at) == S_SCOPE || symbol_at(s, at) == '.') at++;
  bool is_call = is_name(s, at - 1) && symbol_at(s, at) == '(' && partner_of(s, at) == close - 1;
  return is_call && may_follow_comma(s, open, open + 1, close) ? at : 0;
}

static bool is_standard_type(const struct scanner *s, uint32_t name) {
  return name > 2 && symbol_at(s, name - 1) == S_SCOPE && is_spelled(s, name - 2, "std");
}

/* The standard library's classes take a string after a comma as they take the string. */
static bool takes_strings(const struct scanner *s, const struct function_head *head, uint32_t open) {
  if (symbol_at(s, open) != '(' || !is_name(s, open - 1) || times_rejected(s, open, partner_of(s, open)))
    return false;
  bool is_standard = is_standard_type(s, open - 1);
  EACH_DEFINITION(class, s, own_name_of(s, head)) {
    struct part member;
    if (class->kind != DEFINES_CLASS || !find_member(s, class->body, symbol_at(s, open - 1), &member))
      continue;
    if (!is_standard_type(s, member.type) || member.is_array || member.is_indirect) return false;
    is_standard = true;
  }
  return is_standard;
}

/* Those braces have room all the same if they start with a parameter. */
static bool probe_first_variable(struct scanner *s, uint32_t open, uint32_t probe) {
  enum variable_kind kind = s->variables[symbol_at(s, open + 1)];
  uint32_t next = symbol_at(s, open + 2);
  if (kind == NOT_A_VARIABLE || kind == VARIABLE_CONSTANT || (next != ',' && next != '}') ||
      times_rejected(s, open, open + 2))
    return false;
  if (probe != NOTES_NO_PROBE) insert_probe_into_variable(s, open + 1, probe);
  s->marks[open] |= MARK_PROBED;
  return true;
}

/* Any argument may be evaluated first, so each that may not complete gets the probe. So does one more, if
 * need be, for the constructor that takes them. */
static bool probe_arguments(struct scanner *s, const struct function_head *head, uint32_t outer,
                            uint32_t probe) {
  uint32_t open = open_for_probes(s, outer);
  if (!open) return probe_first_variable(s, outer, probe);
  uint32_t close = partner_of(s, open);
  bool has_probe = false;
  for (uint32_t at = open + 1, comma = 0; at < close; at = comma + 1) {
    comma = find_symbol(s, at, close, ',');
    if (at == comma || (has_probe && is_plain_code(s, at, comma))) continue;
    bool is_string = at + 1 == comma && s->text[s->tokens[at].offset] == '"';
    if (is_string ? !takes_strings(s, head, open) : !may_follow_comma(s, open, at, comma)) continue;
    if (probe != NOTES_NO_PROBE) insert_probe_into_argument(s, at, comma, probe);
    has_probe = true;
  }
  if (has_probe) s->marks[outer] |= MARK_PROBED;
  return has_probe;
}

static bool holds_arguments(const struct scanner *s, uint32_t at) {
  return (symbol_at(s, at) == '(' || symbol_at(s, at) == '{') && symbol_at(s, at - 1) != K_DECLTYPE &&
         partner_of(s, at) > at + 1;
}

bool probe_initializers(struct scanner *s, const struct function_head *head, uint32_t probe) {
  bool has_probe = false;
  for (uint32_t at = head->initializers; at < head->body; at = skip_term(s, at))
    if (holds_arguments(s, at) && symbol_at(s, skip_group(s, at)) != S_ELLIPSIS)
      has_probe |= probe_arguments(s, head, at, probe);
  return has_probe;
}

/* On the device, a thread that faults puts its whole kernel in doubt. One that exits does not. */
bool initializers_may_stop(const struct scanner *s) {
  const struct scan_options *options = s->options;
  return options->side == SIDE_HOST || options->every_statement ||
         (options->relocatable && options->may_fail);
}

bool initializers_have_arguments(const struct scanner *s, const struct function_head *head) {
  for (uint32_t at = head->initializers; at < head->body; at = skip_term(s, at))
    if (holds_arguments(s, at)) return true;
  return false;
}

/* When the compiler must evaluate a variable's initialiser, and when it does so if it can. */
static enum when when_initialized(const struct scanner *s, uint32_t begin, uint32_t end) {
  if (is_c(s)) return WHEN_COMPILING;
  struct traits traits = read_specifiers(s, begin, end);
  bool is_static = false, is_inline = false, is_const = false;
  for (uint32_t at = begin; at < end; at = skip_term(s, at)) {
    if (symbol_at(s, at) == K_ALIAS || is_spelled(s, at, "concept")) return WHEN_COMPILING;
    is_static |= symbol_at(s, at) == K_STATIC;
    is_const |= symbol_at(s, at) == K_CONST;
    is_inline |= is_spelled(s, at, "inline");
  }
  if (traits.is_constexpr || traits.spaces || (s->class.spaces && is_static && is_const && !is_inline))
    return WHEN_COMPILING;
  return s->class.spaces && !is_static ? WHEN_RUNNING : WHEN_POSSIBLE;
}

void scan_variable_initializer(struct scanner *s, uint32_t declaration, uint32_t begin, uint32_t end) {
  if (!holds_wanted_code(s, begin, end)) return;
  enum when when = when_initialized(s, declaration, begin);
  struct expression_context context = {.uncounted = when == WHEN_COMPILING,
                                       .maybe_constant = true,
                                       .declares = symbol_at(s, begin) == '=',
                                       .when = when};
  if (when == WHEN_POSSIBLE && looks_constant(s, begin, end)) context.when = WHEN_COMPILING;
  scan_initializer(s, begin, end, when == WHEN_RUNNING ? s->class.spaces : default_spaces(s), context);
}

/* No parameter has a "?" or "||" but in a template's arguments. */
static bool holds_decision(const struct scanner *s, uint32_t begin, uint32_t end) {
  for (uint32_t at = begin; at<end; at = skip_group(s, at)> at + 1 ? at + 1 : skip_term(s, at))
    if (symbol_at(s, at) == '?' || symbol_at(s, at) == S_OR) return true;
  return false;
}

/* Parameters and arguments look alike, so all that can be is read as an argument. */
static bool holds_expression(const struct scanner *s, uint32_t begin, uint32_t end) {
  begin = skip_attributes(s, begin);
  uint32_t first = symbol_at(s, begin);
  for (uint32_t at = begin; at < end && first != '['; at = skip_term(s, at))
    if (symbol_at(s, at) == '[' && symbol_at(s, at - 1) == ')')
      return false; /* like `int (&row)[N ? N : 1]` */
  uint32_t next = symbol_at(s, begin + 1);
  bool calls =
      is_name(s, begin) && next == '(' && symbol_at(s, begin + 2) != '*' && symbol_at(s, begin + 2) != '&';
  bool reads_global = s->names[first].is_global && !names_constant(s, begin) && next != S_SCOPE;
  return holds_decision(s, begin, end) || first == '[' || first == S_LITERAL || first == '&' || calls ||
         reads_global;
}

void scan_parentheses(struct scanner *s, uint32_t declaration, uint32_t open) {
  uint32_t close = partner_of(s, open);
  if (!is_wanted(s, open)) return;
  struct traits traits = read_specifiers(s, declaration, open);
  if (traits.is_kernel || !traits.spaces) traits.spaces = default_spaces(s);
  for (uint32_t at = open + 1, comma = 0; at < close; at = comma + 1) {
    comma = find_symbol(s, at, close, ',');
    uint32_t equals = find_symbol(s, at, comma, '=');
    if (equals < comma) {
      scan_initializer(
          s, equals, comma, traits.spaces,
          (struct expression_context){.uncounted = traits.is_consteval,
                                      .maybe_constant = true,
                                      .when = traits.is_consteval ? WHEN_COMPILING : WHEN_RUNNING});
    } else if (at < comma && holds_expression(s, at, comma)) {
      scan_variable_initializer(s, declaration, open, close + 1);
      return;
    }
  }
}
