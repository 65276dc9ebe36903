/* Finds the constexpr functions and lambdas that only the compiler runs, which are never missed. It goes by
 * names, so they keep their probes: what runs all the same is covered. */
#include "instrument/cxx/scanner.h"

enum { MAX_DECLARATION_STEPS = 128 };

bool is_left_to_compiler(const struct scanner *s, uint32_t at) {
  return (s->marks[at] & (MARK_COMPILE_TIME | MARK_RETURNED)) == MARK_COMPILE_TIME;
}

void excuse_compile_time_code(struct scanner *s, uint32_t end) {
  find_uses(s, end);
  EACH(function, &s->constexpr_functions) {
    if (function->use == USE_COMPILING) mark_tokens(s, function->begin, function->end, MARK_COMPILE_TIME);
    if (function->use == USE_NONE) mark_tokens(s, function->begin, function->end, MARK_UNCALLED);
  }
  EACH(scanned, &s->scan->sites) {
    uint8_t marks = s->marks[scanned->token];
    if (is_left_to_compiler(s, scanned->token))
      scanned->site.cause = NOTES_COMPILE_TIME;
    else if (marks & MARK_UNCALLED && !scanned->site.cause && s->options->side == SIDE_HOST)
      scanned->site.cause = NOTES_UNCALLED; /* on the device, lowering sees that it has no code */
  }
}

/* It reads no variable from outside, and calls only what may be constexpr. */
static bool may_be_folded(const struct scanner *s, const struct function_head *lambda) {
  for (uint32_t at = lambda->body; at < partner_of(s, lambda->body); at++) {
    if (!is_name(s, at)) continue;
    enum variable_kind kind = s->variables[symbol_at(s, at)];
    if (kind != NOT_A_VARIABLE && kind != VARIABLE_CONSTANT) return false;
    bool is_value = symbol_at(s, at + 1) == '(' || s->names[symbol_at(s, at)].is_global;
    if (is_value && !names_constant(s, at)) return false;
  }
  return true;
}

static void add_named_lambda(struct scanner *s, const struct function_head *lambda) {
  uint32_t name = lambda->begin - 2;
  s->marks[name] |= MARK_NO_USE;
  LIST_ADD(&s->constexpr_functions,
           (struct constexpr_function){symbol_at(s, name), 0, lambda->begin, lambda->body,
                                       .end = skip_group(s, lambda->body)});
}

/* Whether the constant in whose initialiser it stands is called, and so may have kept it. */
static bool may_be_kept(const struct scanner *s, uint32_t at) {
  for (int steps = 0; steps < MAX_DECLARATION_STEPS && --at > 1 && symbol_at(s, at) != ';'; steps++) {
    if (symbol_at(s, at) == '=') return s->names[symbol_at(s, at - 1)].is_called;
    if (is_closing(symbol_at(s, at))) at = partner_of(s, at);
  }
  return false;
}

void note_lambda_use(struct scanner *s, const struct function_head *lambda,
                     struct expression_context context) {
  uint32_t after = skip_group(s, lambda->body);
  bool is_called = symbol_at(s, after + (symbol_at(s, after) == ')')) == '(';
  /* Of a call that must be a constant. */
  bool is_argument = context.in_parentheses && context.uncounted && !may_be_kept(s, lambda->begin);
  if (symbol_at(s, lambda->begin - 1) == K_RETURN && !is_called)
    mark_tokens(s, lambda->begin, after, MARK_RETURNED);
  bool has_name = symbol_at(s, lambda->begin - 1) == '=' && is_name(s, lambda->begin - 2);
  if (context.when == WHEN_COMPILING ? is_called || is_argument
                                     : context.when == WHEN_POSSIBLE && is_called && may_be_folded(s, lambda))
    mark_tokens(s, lambda->begin, after, MARK_COMPILE_TIME);
  else if (context.when == WHEN_COMPILING && has_name)
    add_named_lambda(s, lambda);
}

/* The first class of the covered files that an operator takes, or 0. */
static uint32_t find_operand_class(const struct scanner *s, uint32_t open) {
  for (uint32_t at = open + 1; at < partner_of(s, open); at++)
    if (s->names[symbol_at(s, at)].is_own_class && symbol_at(s, at + 1) != S_SCOPE) return symbol_at(s, at);
  return 0;
}

void note_function_name(struct scanner *s, const struct function_head *head, uint32_t constexpr_end) {
  uint32_t name = own_name_of(s, head), open = head->parameters, close = partner_of(s, open);
  s->marks[name] |= MARK_NO_USE;
  s->names[symbol_at(s, name)].has_default_arguments |= find_symbol(s, open + 1, close, '=') < close;
  if (!constexpr_end) return;
  struct constexpr_function function = {symbol_at(s, name),   class_of_function(s, head),
                                        head->begin,          head->initializers,
                                        .end = constexpr_end, .scope = s->namespace};
  if (symbol_at(s, name - 1) != '~') function.parameters = open;
  if (!is_name(s, name)) {
    function.name = function.class ? function.class : find_operand_class(s, open);
    function.sign = name + 1;
  }
  if (function.name) LIST_ADD(&s->constexpr_functions, function);
}

void note_global(struct scanner *s, uint32_t begin, uint32_t end) {
  for (uint32_t at = begin; at < end; at++)
    if (s->marks[at] & MARK_EVALUATED) return;
  for (uint32_t at = begin; at < end && symbol_at(s, at) != '='; at = skip_term(s, at))
    if (is_name(s, skip_term(s, at))) s->marks[at] |= MARK_FOLDED;
}

void note_arm(struct scanner *s, uint32_t open, enum truth value, uint32_t begin, uint32_t end) {
  uint32_t close = partner_of(s, open), at = open;
  while (at < close && !asks_if_compiling(s, at)) at++;
  if (at < close && literal_truth(s, open + 1, close) == (value == TRUTH_TRUE ? TRUTH_FALSE : TRUTH_TRUE))
    mark_tokens(s, begin, end, MARK_COMPILE_TIME);
}
