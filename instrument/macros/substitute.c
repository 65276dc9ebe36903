/* Puts a call's arguments into its macro's body. */
#include <string.h>

#include "common/hash.h"
#include "instrument/macros/expand.h"

/* Makes a token one of the body's, as if it stood at `at`. */
static void adopt(const struct call *call, size_t at, struct pp_token *token) {
  token->line = call->name.line;
  token->origin = hash_more(call->name.origin, &at, sizeof at);
}

/* In `variable = 0;` or `type name;` an argument is only the start of what the body says. */
static bool is_fragment(const pp_list *body, size_t at, const pp_list *argument) {
  if (at + 1 >= body->count || strchr(";}),", *body->items[at + 1].text.bytes)) return false;
  for (size_t i = 0; i < argument->count; i++)
    if (pp_is(argument, i, ";") || pp_is(argument, i, "{")) return false;
  return argument->count;
}

static void add_argument(struct expander *expander, struct call *call, size_t at, pp_list *out) {
  const pp_list *body = &call->macro->text.tokens;
  struct argument *argument = &call->arguments.items[macro_parameter_at(call->macro, at) - 1];
  bool is_pasted = pp_is(body, at - 1, "##") || pp_is(body, at + 1, "##");
  const pp_list *tokens = is_pasted ? &argument->written : expand_argument(expander, argument);
  if (!expander_spend(expander, tokens->count)) return;
  EACH(token, tokens) LIST_ADD(out, *token);
  if (is_fragment(body, at, tokens)) adopt(call, at, &out->items[out->count - tokens->count]);
}

/* Joins a token to the one before. Only a name matters whole, as it may be a macro's. */
static void paste(struct expander *expander, const struct call *call, size_t at, pp_list *out, size_t right) {
  struct pp_token *a = &out->items[right - 1], *b = a + 1;
  bool is_any = a->kind == PP_ANY || b->kind == PP_ANY;
  if (!is_any && (a->kind == PP_OTHER || b->kind == PP_OTHER)) return;
  if (!expander_spend(expander, a->text.size + b->text.size)) return;
  char *text = must_printf("%.*s%.*s", SPAN(a->text), SPAN(b->text));
  LIST_ADD(&expander->pasted, text);
  *a = (struct pp_token){.text = {text, strlen(text)}, .kind = is_any ? PP_ANY : a->kind};
  adopt(call, at, a);
  memmove(b, b + 1, (--out->count - right) * sizeof *b);
}

/* The ")" of a __VA_OPT__ that stands at `at`, or 0. */
static size_t find_end_of_option(const struct macro *macro, size_t at) {
  const pp_list *body = &macro->text.tokens;
  if (!macro->is_variadic || !pp_is(body, at, "__VA_OPT__") || !pp_is(body, at + 1, "(")) return 0;
  for (size_t depth = 0; ++at < body->count && !pp_is(body, at, "__VA_OPT__");) {
    depth += pp_is(body, at, "(");
    if (pp_is(body, at, ")") && !--depth) return at;
  }
  return 0;
}

static void add_range(struct expander *expander, struct call *call, size_t begin, size_t end, pp_list *out);

/* Returns the last token that it read. */
static size_t add_operand(struct expander *expander, struct call *call, size_t at, pp_list *out) {
  const struct macro *macro = call->macro;
  size_t close = find_end_of_option(macro, at);
  if (close) {
    if (expand_argument(expander, &call->arguments.items[macro->parameter_count - 1])->count)
      add_range(expander, call, at + 2, close, out);
    return close;
  }
  if (macro_parameter_at(macro, at)) {
    add_argument(expander, call, at, out);
    return at;
  }
  struct pp_token token = macro->text.tokens.items[at];
  adopt(call, at, &token);
  if (macro->takes_arguments && span_is(token.text, "#")) {
    token.kind = PP_ANY;
    close = find_end_of_option(macro, ++at);
  }
  LIST_ADD(out, token);
  return close ? close : at;
}

/* GNU's `, ## __VA_ARGS__` pastes nothing, and drops the comma if the argument is left out. */
static bool is_optional_comma(const struct macro *macro, size_t at) {
  return macro->is_variadic && pp_is(&macro->text.tokens, at, ",") &&
         pp_is(&macro->text.tokens, at + 1, "##") &&
         macro_parameter_at(macro, at + 2) == macro->parameter_count;
}

static void add_range(struct expander *expander, struct call *call, size_t begin, size_t end, pp_list *out) {
  const pp_list *body = &call->macro->text.tokens;
  size_t chain = out->count; /* where the operands that ## joins began */
  for (size_t at = begin; at < end && expander_spend(expander, 1); at++) {
    if (pp_is(body, at, "##")) continue;
    size_t first = out->count;
    if (!pp_is(body, at - 1, "##") || is_optional_comma(call->macro, at - 2)) chain = first;
    if (call->lacks_variadic_argument && is_optional_comma(call->macro, at)) continue;
    at = add_operand(expander, call, at, out);
    if (chain < first && first < out->count) paste(expander, call, at, out, first);
  }
}

void substitute(struct expander *expander, struct call *call, pp_list *out) {
  add_range(expander, call, call->macro->body, call->macro->text.tokens.count, out);
}
