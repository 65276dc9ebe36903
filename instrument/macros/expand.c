#include "instrument/macros/expand.h"

#include <string.h>

enum { MAX_DEPTH = 256 };

/* A macro whose expansion is being read. That is over once only `below` tokens are pending. */
struct open_macro {
  struct macro *macro;
  size_t below;
};

struct input {
  pp_list pending; /* the next token is the last; they come before those of `tokens` */
  LIST(struct open_macro) open;
  const pp_list *tokens;
  size_t at;
  bool is_source, is_condition;
};

static void expand(struct expander *expander, struct input *input, pp_list *out);

bool expander_spend(struct expander *expander, size_t work) {
  expander->has_failed |= work > expander->work_left;
  expander->work_left -= work < expander->work_left ? work : expander->work_left;
  return !expander->has_failed;
}

static void close_macros(struct input *input) {
  while (input->open.count && input->open.items[input->open.count - 1].below >= input->pending.count)
    input->open.items[--input->open.count].macro->is_being_expanded = false;
}

static bool is_defined(struct expander *expander, struct span name) {
  return definitions_find(expander->definitions, name) || span_starts_with(name, "__has_");
}

static bool is_at_directive(const struct input *input) {
  return input->is_source && pp_is(input->tokens, input->at, "#") &&
         input->tokens->items[input->at].starts_line;
}

/* Takes what is left of the line off the input. */
static pp_list take_line(struct expander *expander, struct input *input) {
  size_t first = ++input->at;
  while (input->at < input->tokens->count && !input->tokens->items[input->at].starts_line) input->at++;
  expander_spend(expander, input->at - first + 1);
  return (pp_list){input->tokens->items + first, input->at - first, 0};
}

static bool directive_starts_with(const pp_list *directive, const char *start) {
  return directive->count && span_starts_with(directive->items[0].text, start);
}

/* For #if, #ifdef, #ifndef, their #elif forms, and #else. */
static bool branch_is_taken(struct expander *expander, const pp_list *directive) {
  struct span name = directive->items[0].text;
  if (directive->count < 2 || span_is(name, "else")) return true;
  if (span_holds(name, "def"))
    return is_defined(expander, directive->items[1].text) != span_holds(name, "ndef");
  pp_list condition = {0};
  expand(expander, &(struct input){.tokens = directive, .at = 1, .is_condition = true}, &condition);
  bool holds = condition_holds(&condition, &expander->guess);
  free(condition.items);
  return holds;
}

/* Goes on to the #endif, or with `seeks_branch` to a branch that is taken. */
static void skip_branches(struct expander *expander, struct input *input, bool seeks_branch) {
  for (size_t depth = 0; input->at < input->tokens->count && !expander->has_failed;) {
    bool is_directive = is_at_directive(input);
    pp_list line = take_line(expander, input);
    if (!is_directive) continue;
    if (directive_starts_with(&line, "if")) depth++;
    if (directive_starts_with(&line, "endif") && !depth--) return;
    if (!depth && seeks_branch && directive_starts_with(&line, "el") && branch_is_taken(expander, &line))
      return;
  }
}

static void follow_directive(struct expander *expander, struct input *input) {
  pp_list directive = take_line(expander, input);
  if (directive_starts_with(&directive, "el"))
    skip_branches(expander, input, false);
  else if (directive_starts_with(&directive, "if") && !branch_is_taken(expander, &directive))
    skip_branches(expander, input, true);
}

/* False at the end. `macro` is set to the one that the token names and that may be expanded, or to NULL. */
static bool take(struct expander *expander, struct input *input, struct pp_token *token,
                 struct macro **macro) {
  close_macros(input);
  while (!input->pending.count && !expander->has_failed && is_at_directive(input))
    follow_directive(expander, input);
  if (!expander_spend(expander, 1) || (!input->pending.count && input->at >= input->tokens->count))
    return false;
  *token =
      input->pending.count ? input->pending.items[--input->pending.count] : input->tokens->items[input->at++];
  *macro = token->kind == PP_WORD ? definitions_find(expander->definitions, token->text) : NULL;
  token->is_final |= *macro && (*macro)->is_being_expanded;
  if (token->is_final) *macro = NULL;
  return true;
}

static bool next_is(const struct input *input, const char *spelling) {
  return input->pending.count ? pp_is(&input->pending, input->pending.count - 1, spelling)
                              : pp_is(input->tokens, input->at, spelling);
}

/* The input is at the "(". */
static void read_arguments(struct expander *expander, struct input *input, struct call *call) {
  const struct macro *macro = call->macro;
  struct pp_token token;
  struct macro *named = NULL;
  take(expander, input, &token, &named);
  LIST_ADD(&call->arguments, (struct argument){0});
  for (size_t depth = 0; take(expander, input, &token, &named);) {
    if (span_is(token.text, "(")) depth++;
    if (span_is(token.text, ")") && !depth--) return;
    if (!depth && span_is(token.text, ",") && call->arguments.count < macro->parameter_count)
      LIST_ADD(&call->arguments, (struct argument){0});
    else
      LIST_ADD(&call->arguments.items[call->arguments.count - 1].written, token);
  }
  expander->has_failed = true;
}

static void expand_call(struct expander *expander, struct input *input, struct macro *macro,
                        struct pp_token name) {
  struct call call = {macro, name, .lacks_variadic_argument = false};
  if (macro->takes_arguments) read_arguments(expander, input, &call);
  call.lacks_variadic_argument = call.arguments.count < macro->parameter_count ||
                                 (macro->parameter_count == 1 && !call.arguments.items[0].written.count);
  expander_spend(expander, macro->parameter_count);
  while (call.arguments.count < macro->parameter_count) LIST_ADD(&call.arguments, (struct argument){0});
  pp_list body = {0};
  substitute(expander, &call, &body);
  LIST_ADD(&input->open, (struct open_macro){macro, input->pending.count});
  macro->is_being_expanded = true;
  while (body.count) LIST_ADD(&input->pending, body.items[--body.count]);
  free(body.items);
  EACH(argument, &call.arguments) {
    free(argument->written.items);
    free(argument->expanded.items);
  }
  free(call.arguments.items);
}

static void replace_defined(struct expander *expander, struct input *input, struct pp_token *token) {
  bool has_parentheses = next_is(input, "(");
  struct macro *ignored = NULL;
  if (has_parentheses) take(expander, input, token, &ignored);
  bool value = take(expander, input, token, &ignored) && is_defined(expander, token->text);
  if (has_parentheses) take(expander, input, token, &ignored);
  *token = (struct pp_token){.text = {value ? "1" : "0", 1}, .kind = PP_NUMBER};
}

static bool is_built_in(struct span name) {
  static const char *const names[] = {"__LINE__",      "__FILE__",      "__COUNTER__",
                                      "__DATE__",      "__TIME__",      "__TIMESTAMP__",
                                      "__BASE_FILE__", "__FILE_NAME__", "__INCLUDE_LEVEL__"};
  for (size_t i = 0; i < LENGTH(names) && *name.bytes == '_'; i++)
    if (span_is(name, names[i])) return true;
  return false;
}

static bool is_at_new_line(const struct input *input) {
  return input->is_source && !input->pending.count &&
         (input->at >= input->tokens->count || input->tokens->items[input->at].starts_line);
}

/* It uses the input up. */
static void expand(struct expander *expander, struct input *input, pp_list *out) {
  expander->has_failed |= ++expander->depth > MAX_DEPTH;
  struct pp_token token;
  for (struct macro *macro = NULL; take(expander, input, &token, &macro);) {
    if (macro && (!macro->takes_arguments || next_is(input, "("))) {
      expand_call(expander, input, macro, token);
    } else {
      if (input->is_condition && span_is(token.text, "defined")) replace_defined(expander, input, &token);
      if (is_built_in(token.text)) token.kind = PP_ANY;
      LIST_ADD(out, token);
    }
    if (is_at_new_line(input)) break;
  }
  expander->depth--;
  input->pending.count = 0;
  close_macros(input);
  free(input->pending.items);
  free(input->open.items);
}

const pp_list *expand_argument(struct expander *expander, struct argument *argument) {
  if (!argument->is_expanded)
    expand(expander, &(struct input){.tokens = &argument->written}, &argument->expanded);
  argument->is_expanded = true;
  return &argument->expanded;
}

/* _Pragma("...") becomes a directive. */
static void remove_pragmas(pp_list *tokens) {
  size_t kept = 0;
  for (size_t at = 0; at < tokens->count; at++) {
    if (pp_is(tokens, at, "_Pragma") && pp_is(tokens, at + 3, ")"))
      at += 3;
    else
      tokens->items[kept++] = tokens->items[at];
  }
  tokens->count = kept;
}

bool expand_line(struct expander *expander, const pp_list *source, size_t at, pp_list *out) {
  expander->has_failed = false;
  expand(expander, &(struct input){.tokens = source, .at = at, .is_source = true}, out);
  remove_pragmas(out);
  return !expander->has_failed;
}

void expander_free(struct expander *expander) {
  EACH(text, &expander->pasted) free(*text);
  free(expander->pasted.items);
}
