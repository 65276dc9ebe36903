/* One function or lambda: whether it may have probes, and the one for its entry. */
#include "instrument/cxx/scanner.h"

static bool holds_line(const struct scanner *s, uint32_t first, uint32_t last,
                       const struct source_lines *lines) {
  for (size_t i = 0; lines && i < lines->list.count; i++)
    if (is_on_line(s, first, last, lines->list.items[i])) return true;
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

/* Even a pack may have none. */
static bool has_parameters(const struct scanner *s, uint32_t open) {
  uint32_t close = partner_of(s, open);
  return open && close > open + 1 + is_spelled(s, open + 1, "void") && !holds_symbol(s, open, S_ELLIPSIS);
}

/* A __device__ variable needs a constructor and destructor that do nothing, and a probe does something.
 * A header gets the same answer in each unit, since some may be CUDA's. */
static bool is_idle_constructor(const struct scanner *s, const struct function_head *head, unsigned spaces) {
  if (head->name_begin == head->name_end || is_c(s) || has_parameters(s, head->parameters)) return false;
  if (s->options->is_without_cuda && s->tokens[head->body].file == MAIN_FILE) return false;
  if (head->initializers < head->body && (!(spaces & RUNS_ON_DEVICE) || initializers_have_arguments(s, head)))
    return false;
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

/* Also for an initialiser. */
static const char *reason_to_leave_plain(const struct scanner *s, const struct body *body) {
  if (s->options->is_left_out)
    return s->options->side == SIDE_HOST ? "it was built with --side=device"
                                         : "it was built with --side=host";
  if (s->options->refusal) return s->options->refusal;
  if (body->function < s->options->function_cause_count && s->options->function_causes[body->function])
    return s->options->function_causes[body->function];
  if (s->options->side == SIDE_DEVICE && body->spaces & RUNS_ON_TILES) return "tile code gets no probes";
  if (s->constexpr_stays_plain && body->may_be_constexpr)
    return "with a probe here, GCC might not initialise a static object that can be read before it is "
           "reached";
  return NULL;
}

static const char *reason_for_no_room(struct scanner *s, const struct function_head *head,
                                      struct traits traits) {
  if (head->is_unrecognised) return "cucov did not recognise the function around this code";
  if (traits.is_naked) return "a naked function has no room for a probe";
  if (is_idle_constructor(s, head, traits.spaces))
    return "this constructor or destructor may have to stay empty";
  if (s->body->single_return && !has_room_in_return(s, head) && !probe_initializers(s, head, NOTES_NO_PROBE))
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

static uint32_t first_token_of(const struct function_head *head) {
  return head->is_unrecognised ? head->body : is_lambda(head) ? head->begin : head->name_begin;
}

static void begin_entry(struct scanner *s) {
  s->body->region = new_probes(s, 1);
  s->scan->functions.items[s->body->function].entry_probe = s->body->cause ? NOTES_NO_PROBE : s->body->region;
}

/* Looks from `at` in one direction for another function's brackets. */
static bool line_holds_more(const struct scanner *s, const struct function_head *head, uint32_t at,
                            int step) {
  const struct token *own = &s->tokens[first_token_of(head)];
  for (; symbol_at(s, at) != S_END && s->tokens[at].file == own->file &&
         s->tokens[at].written_line == own->written_line;
       at += (uint32_t)step)
    if (symbol_at(s, at) == '{' || symbol_at(s, at) == (step < 0 ? ';' : '(')) return true;
  return false;
}

/* An empty function does not count, but it covers a line that counts for other code, as from a macro. */
static void scan_empty_body(struct scanner *s, const struct function_head *head) {
  if (!line_holds_more(s, head, head->begin - 1, -1) &&
      !line_holds_more(s, head, skip_group(s, head->body), 1))
    return;
  begin_entry(s);
  s->scan->functions.items[s->body->function].is_empty = true;
  add_site(s, first_token_of(head), head->body, (struct site){.kind = SITE_LINE, .probe = s->body->region});
  insert_probe_after(s, head->body, s->body->region);
}

static void scan_body(struct scanner *s, const struct function_head *head) {
  struct body *body = s->body;
  uint32_t start = head->body;
  while (symbol_at(s, start + 1) == K_LOCAL_LABEL)
    start = find_symbol(s, start + 1, partner_of(s, head->body), ';');
  begin_entry(s);
  const struct scanned_function *function = &s->scan->functions.items[body->function];
  uint32_t name = first_token_of(head);
  add_site(s, name, partner_of(s, head->body),
           (struct site){.kind = SITE_FUNCTION, .probe = body->region, .text = function->name});
  add_site(s, name, head->body, (struct site){.kind = SITE_LINE, .probe = body->region});
  if (!head->has_try && !holds_symbol(s, head->body, S_DIRECTIVE)) body->top = start;
  if (!body->single_return) insert_probe_after(s, start, body->region);
  /* If an initialiser throws, the constructor was called, but its body has not started. */
  if ((initializers_may_stop(s) || body->single_return) && probe_initializers(s, head, body->region) &&
      !body->single_return)
    body->region = REGION_WANTED;
  scan_block(s, head->body);
}

static void start_new_word(struct scan *scan) {
  scan->probe_count = (scan->probe_count + 31) / 32 * 32;
}

/* What is restored as a body ends. */
struct surroundings {
  struct body *body;
  size_t prefix_size, scope_size;
  struct class_scope class;
};

/* The prefix ends with the name. */
static void enter_body(struct scanner *s, struct body *body, uint32_t first, uint32_t last) {
  struct scanned_function function = {.name = must_strdup(buffer_text(&s->prefix)),
                                      .entry_probe = NOTES_NO_PROBE};
  body->function = (uint32_t)s->scan->functions.count;
  body->region = REGION_DEAD;
  body->is_silent |= s->options->side == SIDE_HOST && !(body->spaces & RUNS_ON_HOST);
  body->has_dead_code_warning = holds_line(s, first, last, s->options->dead_code_warnings);
  function.only_if_generated = s->options->side == SIDE_DEVICE && body->spaces == RUNS_ON_HOST;
  function.rejected = !body->is_silent && (holds_line(s, first, last, s->options->bad_lines) ||
                                           s->options->suspects >> body->function % 64 & 1);
  body->cause = body->is_silent     ? ""
                : function.rejected ? "the compiler rejected probes in this function"
                                    : reason_to_leave_plain(s, body);
  LIST_ADD(&s->scan->functions, function);
  /* With words of its own, it cannot be mistaken for generated code because a neighbour is. */
  if (function.only_if_generated) start_new_word(s->scan);
  s->body = body;
  s->class = (struct class_scope){0};
}

static struct surroundings surroundings_of(const struct scanner *s) {
  return (struct surroundings){s->body, s->prefix.size, s->scope.count, s->class};
}

static void leave_body(struct scanner *s, struct surroundings outer) {
  if (s->scan->functions.items[s->body->function].only_if_generated) start_new_word(s->scan);
  s->body = outer.body;
  s->class = outer.class;
  leave_scope(s, outer.scope_size);
  buffer_truncate(&s->prefix, outer.prefix_size);
}

static void note_kernel(struct scanner *s, const struct function_head *head, bool does_something) {
  struct scanned_function *function = &s->scan->functions.items[s->body->function];
  const struct token *name = &s->tokens[head->name_begin];
  function->kernel = (struct site){
      SITE_FUNCTION,          name->file,
      name->written_line,     .probe = function->entry_probe,
      .text = function->name, .cause = does_something ? s->body->cause : "an empty kernel has no probe"};
}

static void scan_counted_function(struct scanner *s, const struct function_head *head, struct traits traits,
                                  uint32_t after) {
  struct surroundings outer = surroundings_of(s);
  bool does_something = !is_empty(s, head->body) || head->initializers < head->body;
  struct body body = {.spaces = traits.spaces,
                      .may_be_constexpr = traits.is_constexpr || (is_lambda(head) && !s->options->cpp11),
                      .single_return = s->options->cpp11 && traits.is_constexpr};
  body.is_silent = s->options->side == SIDE_DEVICE && stays_on_host(s, head, traits);
  add_function_name(s, head);
  enter_body(s, &body, head->begin, partner_of(s, head->body));
  buffer_add_text(&s->prefix, "::");
  if (head->parameters) declare_parameters(s, head->parameters);
  if (!body.cause) body.cause = reason_for_no_room(s, head, traits);
  body.in_initializers = find_symbol(s, head->initializers, head->body, S_ELLIPSIS) == head->body;
  scan_expression(
      s, head->initializers + (head->initializers < head->body), head->body,
      (struct expression_context){.wants_constant = may_need_constant(s, head->initializers, head->body)});
  body.in_initializers = false;
  (does_something ? scan_body : scan_empty_body)(s, head);
  if (traits.is_kernel && !body.is_silent) note_kernel(s, head, does_something);
  if (head->has_try) scan_handlers(s, skip_group(s, head->body));
  scan_unread(s, head->initializers, after);
  leave_body(s, outer);
}

uint32_t scan_function(struct scanner *s, const struct function_head *head) {
  uint32_t after = skip_group(s, head->body);
  while (head->has_try && symbol_at(s, after) == K_CATCH && symbol_at(s, after + 1) == '(' &&
         symbol_at(s, skip_group(s, after + 1)) == '{')
    after = skip_group(s, skip_group(s, after + 1));
  s->marks[head->body] |= MARK_READ;
  /* Counted on both sides, so that a lambda has one name. */
  if (s->body && is_lambda(head)) s->body->lambda_count++;
  if (!holds_wanted_code(s, head->body, after)) return after;
  struct traits traits = read_traits(s, head);
  if (traits.is_consteval) {
    mark_tokens(s, head->begin, after, MARK_READ);
    return after;
  }
  if (head->name_begin < head->name_end) {
    note_function_name(s, head, traits.is_constexpr ? after : 0);
    note_definition(s, head, after);
  }
  scan_counted_function(s, head, traits, after);
  return after;
}

/* A call before it on its line, or in its captures. */
static bool line_starts_call(const struct scanner *s, const struct function_head *lambda) {
  uint32_t at = partner_of(s, lambda->begin), line = s->tokens[lambda->begin].written_line;
  bool calls = false;
  for (; at > s->body->statement && (at > lambda->begin || s->tokens[at].written_line == line); at--)
    calls |= symbol_at(s, at) == '(' && (is_name(s, at - 1) || symbol_at(s, at - 1) == '>');
  return calls && s->tokens[s->body->statement].written_line != line;
}

static bool is_whole_argument(const struct scanner *s, const struct function_head *lambda) {
  uint32_t before = symbol_at(s, lambda->begin - 1), at = skip_group(s, lambda->body);
  if ((before != '(' && before != ',') || (symbol_at(s, at) != ',' && symbol_at(s, at) != ')')) return false;
  while (!is_closing(symbol_at(s, at))) at = skip_group(s, at);
  return symbol_at(s, at) == ')';
}

/* A later line of a statement counts for a lambda's sake, but may hold more, as in `.then([] {`. That runs
 * whether or not the lambda does. */
static void probe_lambdas_line(struct scanner *s, const struct function_head *lambda,
                               struct expression_context context) {
  if (!s->body || !s->body->statement || context.uncounted || context.wants_constant ||
      context.when != WHEN_RUNNING || is_empty(s, lambda->body) || !is_wanted(s, lambda->begin) ||
      !line_starts_call(s, lambda) || !is_whole_argument(s, lambda) ||
      read_specifiers(s, lambda->begin, lambda->body).spaces ||
      times_rejected(s, lambda->begin, partner_of(s, lambda->body)))
    return;
  uint32_t probe = new_probes(s, 1);
  add_site(s, lambda->begin, lambda->begin, (struct site){.kind = SITE_LINE, .probe = probe});
  insert_probe_into_argument(s, lambda->begin, skip_group(s, lambda->body), probe);
}

uint32_t scan_lambda(struct scanner *s, const struct function_head *head, struct expression_context context) {
  note_lambda_use(s, head, context);
  uint32_t after = scan_function(s, head);
  probe_lambdas_line(s, head, context);
  return after;
}

void scan_initializer(struct scanner *s, uint32_t begin, uint32_t end, unsigned spaces,
                      struct expression_context context) {
  struct surroundings outer = surroundings_of(s);
  struct body body = {.spaces = spaces, .may_be_constexpr = true};
  body.lambda_count = outer.body ? outer.body->lambda_count : 0;
  buffer_add_text(&s->prefix, "{initializer}");
  enter_body(s, &body, begin, end - 1);
  buffer_truncate(&s->prefix, outer.prefix_size);
  s->scan->functions.items[body.function].is_initializer = true;
  scan_expression(s, begin, end, context);
  if (outer.body) outer.body->lambda_count = body.lambda_count;
  leave_body(s, outer);
}
