#include <stdlib.h>
#include <string.h>

#include "instrument/cxx/scanner.h"

bool descend(struct scanner *s) {
  if (s->depth >= SCAN_MAX_NESTING) s->too_deep = true;
  s->depth += !s->too_deep;
  return !s->too_deep;
}

void ascend(struct scanner *s) {
  s->depth--;
}

void mark_tokens(struct scanner *s, uint32_t begin, uint32_t end, uint8_t mark) {
  for (uint32_t at = begin; at < end; at++) s->marks[at] |= mark;
}

/* A covered file may be included in the middle of another's code. */
bool holds_wanted_code(const struct scanner *s, uint32_t begin, uint32_t end) {
  for (uint32_t at = begin; at < end; at++)
    if (is_wanted(s, at)) return true;
  return false;
}

static bool has_other_targets(const struct scanner *s, const struct tokens *tokens) {
  for (uint32_t at = 1; at < tokens->end; at++) {
    if (!is_wanted(s, at)) continue;
    if (tokens->files.items[s->tokens[at].file].sets_target) return true;
    if (symbol_at(s, at + 1) == '(' && symbol_at(s, at + 2) == S_LITERAL &&
        (is_spelled(s, at, "target") || is_spelled(s, at, "__target__") ||
         is_spelled(s, at, "target_clones") || is_spelled(s, at, "__target_clones__")))
      return true;
  }
  return false;
}

static void scan_unit(struct scanner *s, uint32_t end) {
  memset(s->marks, 0, end);
  s->last_plain_logic = 0;
  s->constexpr_functions.count = s->definitions.count = 0;
  for (uint32_t symbol = 0; symbol < s->symbol_count; symbol++) s->names[symbol].definition = 0;
  scan_declarations(s, 1, end);
  scan_unread(s, 1, end);
}

static int compare_edits(const void *left, const void *right) {
  const struct edit *a = left;
  const struct edit *b = right;
  if (a->offset != b->offset) return a->offset < b->offset ? -1 : 1;
  if (a->kind != b->kind) return a->kind < b->kind ? -1 : 1;
  /* An expression is wrapped after those inside it, so its opening goes before theirs. */
  return (a->sequence < b->sequence) == (a->kind == EDIT_OPEN) ? 1 : -1;
}

bool scan_tokens(const struct tokens *tokens, const struct scan_options *options, struct scan *scan,
                 struct error *error) {
  *scan = (struct scan){0};
  struct scanner s = {.tokens = tokens->list.items, .text = tokens->text, .options = options, .scan = scan};
  s.language = tokens->language;
  s.symbol_count = tokens->symbol_count;
  s.names = must_calloc(tokens->symbol_count, sizeof *s.names);
  s.marks = must_calloc(tokens->list.count, sizeof *s.marks);
  s.variables = must_calloc(tokens->symbol_count, sizeof *s.variables);
  s.logic_is_overloaded = options->level >= LEVEL_CONDITION && declares_logical_operator(&s, tokens->end);
  learn_templates(&s, tokens->end);
  learn_constants(&s, tokens->end);
  if (options->side == SIDE_DEVICE) learn_device_names(&s, tokens->end);
  scan_unit(&s, tokens->end);
  /* Inside a function no probe can tell whether GCC is initialising a static object or a local one. */
  if (s.reads_unreached_static && options->gcc) {
    scan_free(scan);
    map_free(&s.implied_probes);
    map_free(&s.stand_ins);
    s.constexpr_stays_plain = true;
    scan_unit(&s, tokens->end);
  }
  excuse_unseen_entries(&s, tokens->end);
  excuse_compile_time_code(&s, tokens->end);
  settle_shared_lines(&s);
  scan->has_other_targets = options->gcc && has_other_targets(&s, tokens);
  number_decisions(&s);
  replace_implied_probes(&s);
  if (scan->edits.count)
    qsort(scan->edits.items, scan->edits.count, sizeof *scan->edits.items, compare_edits);
  free(s.names);
  free(s.marks);
  free(s.constexpr_functions.items);
  free(s.definitions.items);
  map_free(&s.declared_spaces);
  map_free(&s.implied_probes);
  map_free(&s.stand_ins);
  free(s.variables);
  free(s.scope.items);
  free(s.decisions.items);
  free(s.operands.items);
  buffer_free(&s.prefix);
  return !s.too_deep || failure(error, "it nests more than %d levels deep", SCAN_MAX_NESTING);
}

void scan_free(struct scan *scan) {
  for (size_t i = 0; i < scan->edits.count; i++) free(scan->edits.items[i].text);
  for (size_t i = 0; i < scan->functions.count; i++) free(scan->functions.items[i].name);
  for (size_t i = 0; i < scan->labels.count; i++) free(scan->labels.items[i]);
  free(scan->edits.items);
  free(scan->sites.items);
  free(scan->functions.items);
  free(scan->labels.items);
  *scan = (struct scan){0};
}

/* Only the compiler knows whether an && or || calls an overload. In a file that has any, the helper around an
 * operand refuses classes and enums with an error that holds the number of the expression. The file is then
 * scanned again, and that expression is left as it was written. */
bool declares_logical_operator(const struct scanner *s, uint32_t end) {
  for (uint32_t at = 1; at < end; at++)
    if (symbol_at(s, at) == K_OPERATOR && (symbol_at(s, at + 1) == S_AND || symbol_at(s, at + 1) == S_OR))
      return true;
  return false;
}

bool is_listed_as_overloaded(const struct overloaded_expressions *list, uint32_t expression) {
  for (size_t i = 0; list && i < list->numbers.count; i++)
    if (list->numbers.items[i] == expression) return true;
  return false;
}

bool scan_learn_overloads(const char *messages, struct overloaded_expressions *list) {
  static const char sign[] = "__cucov_overloaded<";
  size_t known = list->numbers.count;
  for (const char *at = messages; (at = strstr(at, sign));) {
    at += strlen(sign);
    uint32_t expression = (uint32_t)strtoul(at, NULL, 10);
    if (expression && !is_listed_as_overloaded(list, expression)) LIST_ADD(&list->numbers, expression);
  }
  return list->numbers.count > known;
}
