/* Finds the constexpr functions and lambdas that only the compiler runs, which are never missed. It goes by
 * names, so they keep their probes: what runs all the same is covered. */
#include <stdlib.h>

#include "instrument/cxx/scanner.h"

/* If the caller's use is lower, that is what the name gets. */
struct mention {
  uint32_t name, caller; /* symbols; the caller is 0 outside constexpr functions */
  enum use use;
};

struct mentions {
  LIST(struct mention) list;
};

static enum use use_at(const struct scanner *s, uint32_t at) {
  if (s->marks[at] & MARK_NO_USE) return USE_NONE;
  if (s->marks[at] & MARK_EVALUATED) return s->marks[at] & MARK_COMPILE_TIME ? USE_COMPILING : USE_RUNNING;
  if (!is_wanted(s, at)) return USE_UNKNOWN;
  uint32_t after = skip_term(s, at), next = symbol_at(s, after);
  if (next == '{' && partner_of(s, after) > after + 1 && holds_statements(s, after)) return USE_UNKNOWN;
  bool constructs = symbol_at(s, at - 1) == K_CONSTEXPR || symbol_at(s, at - 2) == K_CONSTEXPR;
  if (next == '(' || next == '{' || constructs || s->marks[at] & MARK_FOLDED) return USE_COMPILING;
  /* The program can call a function whose address is a constant. */
  return next == '&' || next == S_AND || next == '*' || next == S_SCOPE ? USE_UNKNOWN : USE_RUNNING;
}

static void find_mentions(const struct scanner *s, uint32_t end, struct mentions *mentions) {
  bool *is_function = must_calloc(s->symbol_count, sizeof *is_function);
  uint32_t *callers = must_calloc(end, sizeof *callers);
  EACH(function, &s->constexpr_functions) {
    is_function[function->name] = true;
    for (uint32_t at = function->begin; at < function->end; at++) callers[at] = function->name;
  }
  for (uint32_t at = 1; at < end; at++)
    if (is_function[symbol_at(s, at)])
      LIST_ADD(&mentions->list, (struct mention){symbol_at(s, at), callers[at], use_at(s, at)});
  free(callers);
  free(is_function);
}

/* Callers mostly come after what they call, so this goes backwards. */
static void spread_uses(const struct mentions *mentions, enum use *uses) {
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t i = mentions->list.count; i--;) {
      const struct mention *mention = &mentions->list.items[i];
      enum use use = mention->use;
      if (mention->caller && uses[mention->caller] < use) use = uses[mention->caller];
      if (use <= uses[mention->name]) continue;
      uses[mention->name] = use;
      changed = true;
    }
  }
}

void excuse_compile_time_code(struct scanner *s, uint32_t end) {
  struct mentions mentions = {0};
  enum use *uses = must_calloc(s->symbol_count, sizeof *uses);
  if (s->constexpr_functions.count) find_mentions(s, end, &mentions);
  spread_uses(&mentions, uses);
  EACH(function, &s->constexpr_functions) {
    enum use use = uses[function->name];
    if (use == USE_COMPILING) mark_tokens(s, function->begin, function->end, MARK_COMPILE_TIME);
    if (use == USE_NONE) mark_tokens(s, function->begin, function->end, MARK_UNCALLED);
  }
  EACH(scanned, &s->scan->sites) {
    uint8_t marks = s->marks[scanned->token];
    if (marks & MARK_COMPILE_TIME)
      scanned->site.cause = NOTES_COMPILE_TIME;
    else if (marks & MARK_UNCALLED && !scanned->site.cause && s->options->side == SIDE_HOST)
      scanned->site.cause = NOTES_UNCALLED; /* on the device, lowering sees that it has no code */
  }
  free(uses);
  free(mentions.list.items);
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

static void add_function(struct scanner *s, uint32_t name, uint32_t begin, uint32_t end) {
  s->marks[name] |= MARK_NO_USE;
  LIST_ADD(&s->constexpr_functions, (struct constexpr_function){symbol_at(s, name), begin, end});
}

void note_lambda_use(struct scanner *s, const struct function_head *lambda,
                     struct expression_context context) {
  uint32_t after = skip_group(s, lambda->body);
  bool is_called = symbol_at(s, after + (symbol_at(s, after) == ')')) == '(';
  bool is_argument = context.in_parentheses && context.uncounted; /* of a call that must be a constant */
  bool has_name = symbol_at(s, lambda->begin - 1) == '=' && is_name(s, lambda->begin - 2);
  if (context.when == WHEN_COMPILING ? is_called || is_argument
                                     : context.when == WHEN_POSSIBLE && is_called && may_be_folded(s, lambda))
    mark_tokens(s, lambda->begin, after, MARK_COMPILE_TIME);
  else if (context.when == WHEN_COMPILING && has_name)
    add_function(s, lambda->begin - 2, lambda->begin, after);
}

void note_function_name(struct scanner *s, const struct function_head *head, uint32_t constexpr_end) {
  uint32_t name = head->name_begin;
  while (symbol_at(s, name) != K_OPERATOR && skip_term(s, name) < head->name_end) name = skip_term(s, name);
  s->marks[name] |= MARK_NO_USE;
  if (!constexpr_end) return;
  if (is_name(s, name))
    add_function(s, name, head->begin, constexpr_end);
  else if (s->class.name)
    LIST_ADD(&s->constexpr_functions, (struct constexpr_function){s->class.name, head->begin, constexpr_end});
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
