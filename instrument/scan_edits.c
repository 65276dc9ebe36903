/* The text that the scanner inserts. Each insertion means the same in every parse of the source, or does not
 * compile; docs/probes.md gives the reason for each. A function that gets no probes gets no text. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "instrument/scanner.h"

static void add_edit(struct scanner *s, uint32_t offset, enum edit_kind kind, char *text) {
  if (s->body->cause)
    free(text);
  else
    LIST_ADD(&s->scan->edits, (struct edit){offset, kind, (uint32_t)s->scan->edits.count, text});
}

static uint32_t offset_after(const struct scanner *s, uint32_t at) {
  return s->tokens[at].offset + s->tokens[at].length;
}

/* Text for a statement goes after the token before it, and so ahead of its `#pragma unroll`. */
void insert_after(struct scanner *s, uint32_t at, const char *format, ...) {
  char *text = NULL;
  va_list arguments;
  va_start(arguments, format);
  int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  add_edit(s, offset_after(s, at), EDIT_STATEMENT, must(length < 0 ? NULL : text));
}

/* As a block it has no value, which would become that of a statement expression that ends with it. */
void insert_probe_after(struct scanner *s, uint32_t at, uint32_t probe) {
  insert_after(s, at, "{::__cucov_%s<%u>();}", s->body->may_be_constexpr ? "probe" : "set", probe);
}

void wrap_range(struct scanner *s, uint32_t begin, uint32_t end, char *opening, char *closing) {
  add_edit(s, s->tokens[begin].offset, EDIT_OPEN, opening);
  add_edit(s, offset_after(s, end - 1), EDIT_CLOSE, closing);
}

/* A list with room for one value rejects a comma that is not in template arguments. Without optimisation a
 * constant must stay in the front end's sight, since only that removes a dead arm. */
static void wrap_outcomes(struct scanner *s, uint32_t begin, uint32_t end, uint32_t probe, const char *before,
                          const char *after) {
  if (s->options->unoptimised)
    wrap_range(s, begin, end, must_printf("(bool{%s", before),
               must_printf("%s?true:false}?(::__cucov_probe<%u>(),true):(::__cucov_probe<%u>(),false))",
                           after, probe, probe + 1));
  else
    wrap_range(s, begin, end, must_printf("::__cucov_decide<%u>(%s", probe, before),
               must_printf("%s?true:false)", after));
}

void wrap_condition(struct scanner *s, uint32_t begin, uint32_t end, uint32_t probe) {
  wrap_outcomes(s, begin, end, probe, "(", ")");
}

void wrap_true_outcome(struct scanner *s, uint32_t begin, uint32_t end, uint32_t probe) {
  wrap_range(s, begin, end, must_printf("::__cucov_if_true<%u>((", probe), must_strdup(")?true:false)"));
}

unsigned times_rejected(const struct scanner *s, uint32_t first, uint32_t last) {
  const struct rejected_lines *lines = s->options->rejected;
  unsigned most = 0;
  for (size_t i = 0; lines && i < lines->list.count; i++) {
    const struct rejected_line *rejected = &lines->list.items[i];
    if (rejected->times > most && is_on_line(s, first, last, rejected->place)) most = rejected->times;
  }
  return most;
}

/* This trusts nothing but brackets, so it holds whatever was guessed of templates, lambdas and declarations.
 */
const char *reason_not_to_wrap(const struct scanner *s, uint32_t begin, uint32_t end, enum site_kind kind) {
  for (uint32_t at = begin; at < end; at = skip_group(s, at))
    if ((is_separator(symbol_at(s, at)) && symbol_at(s, at) != ',') ||
        (kind == SITE_CONDITION && may_join_operands(s, at)))
      return "cucov cannot tell where this expression starts and ends";
  return times_rejected(s, begin, end) >= MAX_REJECTIONS ? "the compiler rejected a probe on this line"
                                                         : NULL;
}

/* In template arguments this ">" would end them, and no literal can follow those. Elsewhere it keeps a bool's
 * value. */
static void exclude_template_arguments(struct scanner *s, uint32_t end) {
  add_edit(s, offset_after(s, end - 1), EDIT_CLOSE, must_strdup(">0"));
}

void wrap_operand(struct scanner *s, uint32_t begin, uint32_t end, uint32_t probe) {
  wrap_outcomes(s, begin, end, probe, "", "");
  exclude_template_arguments(s, end);
}

void wrap_builtin_operand(struct scanner *s, uint32_t begin, uint32_t end, uint32_t probe,
                          uint32_t expression) {
  wrap_range(s, begin, end, must_printf("::__cucov_operand<%u,%u>(", probe, expression), must_strdup(")"));
  exclude_template_arguments(s, end);
}
