#include "instrument/macros/definitions.h"

#include <string.h>

#include "common/hash.h"

static struct span name_of(const struct macro *macro) {
  return span_between(macro->line.bytes, skip_word_or_literal(macro->line.bytes, span_end(macro->line)));
}

static void add_directive(struct definitions *definitions, struct span line, uint32_t place) {
  struct macro macro = {.place = place, .is_undefined = span_starts_with(line, "#undef ")};
  if (!macro.is_undefined && !span_starts_with(line, "#define ")) return;
  macro.line = span_after(line, strlen(macro.is_undefined ? "#undef " : "#define "));
  macro.takes_arguments = *span_end(name_of(&macro)) == '(';
  LIST_ADD(&definitions->list, macro);
}

/* Only the gaps between tokens are searched, since a raw string may hold what looks like a directive. */
struct definitions definitions_read(const struct tokens *tokens) {
  struct definitions definitions = {0};
  for (uint32_t i = 1; i <= tokens->end; i++) {
    const struct token *before = &tokens->list.items[i - 1];
    const char *at = tokens->text + before->offset + before->length;
    const char *end = tokens->text + tokens->list.items[i].offset;
    while (at < end && (at = memchr(at, '#', (size_t)(end - at)))) {
      const char *newline = memchr(at, '\n', (size_t)(end - at));
      struct span line = span_between(at, newline ? newline : end);
      add_directive(&definitions, line, i);
      at = span_end(line);
    }
  }
  return definitions;
}

void definitions_free(struct definitions *definitions) {
  EACH(macro, &definitions->list) {
    pp_text_free(&macro->text);
    map_free(&macro->parameters);
  }
  free(definitions->list.items);
  map_free(&definitions->current);
}

void definitions_advance(struct definitions *definitions, uint32_t token) {
  while (definitions->reached < definitions->list.count) {
    const struct macro *macro = &definitions->list.items[definitions->reached];
    if (macro->place > token) return;
    must(map_set(&definitions->current, hash_span(name_of(macro)), (int64_t)++definitions->reached));
  }
}

static void add_parameter(struct macro *macro, struct span name) {
  must(map_set(&macro->parameters, hash_span(name), (int64_t)++macro->parameter_count));
}

/* parameters = "(" { name "," } [ name | "..." | name "..." ] ")" */
static void read_macro(struct macro *macro) {
  static const char unnamed[] = "__VA_ARGS__";
  macro->text = pp_text_read(macro->line);
  const pp_list *tokens = &macro->text.tokens;
  size_t at = 1;
  for (; macro->takes_arguments && at < tokens->count && !pp_is(tokens, at, ")"); at++) {
    if (tokens->items[at].kind == PP_WORD) add_parameter(macro, tokens->items[at].text);
    if (!pp_is(tokens, at, "...")) continue;
    macro->is_variadic = true;
    if (tokens->items[at - 1].kind != PP_WORD) add_parameter(macro, (struct span){unnamed, strlen(unnamed)});
  }
  macro->body = at + macro->takes_arguments;
}

struct macro *definitions_find(struct definitions *definitions, struct span name) {
  int64_t number = map_get(&definitions->current, hash_span(name));
  struct macro *macro = number ? &definitions->list.items[number - 1] : NULL;
  if (!macro || macro->is_undefined) return NULL;
  if (!macro->body) read_macro(macro);
  return macro;
}

size_t macro_parameter_at(const struct macro *macro, size_t at) {
  const pp_list *tokens = &macro->text.tokens;
  if (at >= tokens->count || tokens->items[at].kind != PP_WORD) return 0;
  return (size_t)map_get(&macro->parameters, hash_span(tokens->items[at].text));
}
