/* One function or lambda: its name, where it runs, and whether it may have probes. */
#include <stdlib.h>
#include <string.h>

#include "instrument/cxx/scanner.h"

struct traits {
  unsigned spaces;
  bool is_constexpr, never_runs;
};

static void read_attributes(const struct scanner *s, uint32_t open, struct traits *traits) {
  for (uint32_t at = open; at < partner_of(s, open); at++) {
    if (is_spelled(s, at, "device") || is_spelled(s, at, "global")) traits->spaces |= RUNS_ON_DEVICE;
    if (is_spelled(s, at, "host")) traits->spaces |= RUNS_ON_HOST;
    if (is_spelled(s, at, "naked") || is_spelled(s, at, "__naked__")) traits->never_runs = true;
  }
}

static struct traits read_traits(const struct scanner *s, const struct function_head *head) {
  struct traits traits = {0};
  for (uint32_t at = head->begin; at < head->initializers; at = skip_group(s, at)) {
    uint32_t symbol = symbol_at(s, at);
    if (symbol == K_ATTRIBUTE && symbol_at(s, at + 1) == '(') read_attributes(s, at + 1, &traits);
    traits.is_constexpr |= symbol == K_CONSTEXPR;
    traits.never_runs |= symbol == K_CONSTEVAL;
  }
  /* Lambdas and local classes run where the function around them does. */
  if (!traits.spaces) traits.spaces = s->body ? s->body->spaces : RUNS_ON_HOST;
  return traits;
}

static void add_name(struct scanner *s, const struct function_head *head) {
  if (head->name_begin == head->name_end) {
    buffer_printf(&s->prefix, "{lambda()#%u}", s->body ? s->body->lambda_count : 1);
    return;
  }
  for (uint32_t at = head->name_begin; at < head->name_end; at = skip_term(s, at)) {
    bool is_operator = symbol_at(s, at) == K_OPERATOR;
    spell_tokens(s, at, is_operator ? head->name_end : at + 1, &s->prefix);
    if (is_operator) break;
  }
}

static bool holds_line(const struct scanner *s, const struct function_head *head,
                       const struct source_lines *lines) {
  for (size_t i = 0; lines && i < lines->list.count; i++)
    if (is_on_line(s, head->begin, partner_of(s, head->body), lines->list.items[i])) return true;
  return false;
}

static bool holds_symbol(const struct scanner *s, uint32_t open, uint32_t symbol) {
  for (uint32_t at = open; at < partner_of(s, open); at++)
    if (symbol_at(s, at) == symbol) return true;
  return false;
}

static bool is_empty(const struct scanner *s, uint32_t open) {
  uint32_t at = open + 1;
  while (symbol_at(s, at) == ';') at++;
  return at == partner_of(s, open);
}

/* A __device__ variable needs a constructor and destructor that do nothing, and a probe does something. */
static bool is_idle_constructor(const struct scanner *s, const struct function_head *head) {
  if (head->name_begin == head->name_end || head->initializers < head->body) return false;
  for (uint32_t at = head->begin; at < head->name_begin; at = skip_term(s, at))
    if (symbol_at(s, at) == K_BUILTIN_TYPE || symbol_at(s, at) == K_AUTO || is_name(s, at)) return false;
  uint32_t close = partner_of(s, head->body);
  for (uint32_t at = head->body + 1; at < close; at++) {
    uint32_t symbol = symbol_at(s, at);
    if (symbol == K_STATIC_ASSERT || symbol == K_ALIAS)
      at = find_symbol(s, at, close, ';');
    else if (symbol != ';' && symbol != '{' && symbol != '}' &&
             !(symbol == K_RETURN && symbol_at(s, at + 1) == ';'))
      return false;
  }
  return true;
}

static bool returns_number(const struct scanner *s, const struct function_head *head) {
  return find_symbol(s, head->begin, head->body, '*') == head->body &&
         find_symbol(s, head->begin, head->body, K_BUILTIN_TYPE) < head->body;
}

/* A return moves from a parameter that is no reference, which matters unless neither type can be a class. */
static bool may_be_moved(const struct scanner *s, const struct function_head *head, uint32_t name) {
  if (!head->parameters) return false;
  bool returns_scalar = returns_number(s, head) || symbol_at(s, head->name_begin - 1) == '*';
  for (uint32_t at = head->parameters + 1; at < partner_of(s, head->parameters); at++) {
    uint32_t before = symbol_at(s, at - 1);
    if (symbol_at(s, at) == name && before != '&' && before != S_AND &&
        !(returns_scalar && (before == '*' || before == K_BUILTIN_TYPE)))
      return true;
  }
  return false;
}

static bool is_zero(const struct scanner *s, uint32_t at) {
  const char *spelling = s->text + s->tokens[at].offset;
  return is_spelled(s, at, "__null") ||
         (*spelling == '0' && strspn(spelling, "0xXbBuUlL") >= s->tokens[at].length);
}

/* The probe goes before a comma. After it a braced list is no expression, 0 is no null pointer, and a
 * parameter is copied and not moved. */
static bool has_room_in_return(const struct scanner *s, const struct function_head *head) {
  uint32_t close = partner_of(s, head->body);
  uint32_t keyword = find_symbol(s, head->body + 1, close, K_RETURN);
  if (keyword == close || symbol_at(s, keyword + 1) == '{') return false;
  uint32_t first = keyword + 1, end = find_symbol(s, first, close, ';');
  while (symbol_at(s, first) == '(' && partner_of(s, first) == end - 1) first++, end--;
  if (first + 1 != end) return true;
  if (is_name(s, first)) return !may_be_moved(s, head, symbol_at(s, first));
  return !is_zero(s, first) || returns_number(s, head);
}

static const char *reason_to_leave_plain(const struct scanner *s, const struct function_head *head,
                                         const struct body *body) {
  if (s->options->refusal) return s->options->refusal;
  if (body->function < s->options->function_cause_count && s->options->function_causes[body->function])
    return s->options->function_causes[body->function];
  if (s->constexpr_stays_plain && body->may_be_constexpr)
    return "with a probe here, GCC might not initialise a static object that can be read before it is "
           "reached";
  if (is_idle_constructor(s, head)) return "this constructor or destructor may have to stay empty";
  if (body->single_return && !has_room_in_return(s, head))
    return "this C++11 constexpr function has no room for a probe";
  return NULL;
}

static void declare_parameters(struct scanner *s, uint32_t open) {
  uint32_t close = partner_of(s, open);
  for (uint32_t at = open + 1, comma = 0; at < close; at = comma + 1) {
    comma = find_symbol(s, at, close, ',');
    declare_variables(s, at, comma, IN_PARAMETER);
  }
}

static void scan_body(struct scanner *s, const struct function_head *head) {
  struct body *body = s->body;
  uint32_t start = head->body;
  while (symbol_at(s, start + 1) == K_LOCAL_LABEL)
    start = find_symbol(s, start + 1, partner_of(s, head->body), ';');
  body->region = new_probes(s, 1);
  struct scanned_function *function = &s->scan->functions.items[body->function];
  function->entry_probe = body->cause ? NOTES_NO_PROBE : body->region;
  uint32_t name = head->name_begin == head->name_end ? head->begin : head->name_begin;
  add_site(s, name, partner_of(s, head->body),
           (struct site){.kind = SITE_FUNCTION, .probe = body->region, .text = function->name});
  add_site(s, name, head->body, (struct site){.kind = SITE_LINE, .probe = body->region});
  if (!head->has_try && !holds_symbol(s, head->body, S_DIRECTIVE)) body->top = start;
  if (!body->single_return) insert_probe_after(s, start, body->region);
  scan_block(s, head->body);
}

static void start_new_word(struct scan *scan) {
  scan->probe_count = (scan->probe_count + 31) / 32 * 32;
}

static void scan_counted_function(struct scanner *s, const struct function_head *head, struct traits traits) {
  struct body body = {.function = (uint32_t)s->scan->functions.count, .spaces = traits.spaces};
  struct scanned_function function = {.entry_probe = NOTES_NO_PROBE};
  function.only_if_generated = s->options->side == SIDE_DEVICE && !(traits.spaces & RUNS_ON_DEVICE);
  function.rejected = holds_line(s, head, s->options->bad_lines);
  body.has_dead_code_warning = holds_line(s, head, s->options->dead_code_warnings);
  body.region = REGION_DEAD;
  body.may_be_constexpr = traits.is_constexpr || (head->name_begin == head->name_end && !s->options->cpp11);
  body.single_return = s->options->cpp11 && traits.is_constexpr && !is_empty(s, head->body);
  body.cause = function.rejected ? "the compiler rejected probes in this function"
                                 : reason_to_leave_plain(s, head, &body);
  size_t prefix_size = s->prefix.size;
  size_t scope_size = s->scope.count;
  add_name(s, head);
  function.name = must_strdup(buffer_text(&s->prefix));
  buffer_add_text(&s->prefix, "::");
  LIST_ADD(&s->scan->functions, function);

  /* With words of its own, it cannot be mistaken for generated code because a neighbour is. */
  if (function.only_if_generated) start_new_word(s->scan);
  struct body *outer = s->body;
  s->body = &body;
  if (head->parameters) declare_parameters(s, head->parameters);
  scan_expression(s, head->initializers + (head->initializers < head->body), head->body,
                  (struct expression_context){0});
  if (!is_empty(s, head->body)) scan_body(s, head);
  if (head->has_try) scan_handlers(s, skip_group(s, head->body));
  s->body = outer;
  if (function.only_if_generated) start_new_word(s->scan);
  leave_scope(s, scope_size);
  buffer_truncate(&s->prefix, prefix_size);
}

uint32_t scan_function(struct scanner *s, const struct function_head *head) {
  uint32_t after = skip_group(s, head->body);
  while (head->has_try && symbol_at(s, after) == K_CATCH && symbol_at(s, after + 1) == '(' &&
         symbol_at(s, skip_group(s, after + 1)) == '{')
    after = skip_group(s, skip_group(s, after + 1));
  /* Counted on both sides, so that a lambda has one name. */
  if (s->body && head->name_begin == head->name_end) s->body->lambda_count++;
  if (!s->options->wanted_files[s->tokens[head->body].file]) return after;
  struct traits traits = read_traits(s, head);
  if (traits.never_runs || (s->options->side == SIDE_HOST && !(traits.spaces & RUNS_ON_HOST)))
    mark_as_read(s, head->begin, after);
  else
    scan_counted_function(s, head, traits);
  return after;
}
