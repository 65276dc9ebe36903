/* An edit reaches its own statements if it leaves the paths into them alone, its function if it stays inside
 * the body, and otherwise everything. */
#include "analysis/select/edit_impact.h"

#include <string.h>
#include <sys/param.h>

#include "analysis/source/outline.h"
#include "common/scoped.h"
#include "model/totals.h"

struct edit_context {
  struct items items;
  const struct lines *code;
  uint32_t first, last; /* of the removed lines; for an insertion `last` is the line before `first` */
  struct span removed, added;
  struct outline before, after;
  const struct item *outer, *inner; /* the outermost and the innermost function that hold the edit */
};

static struct span lines_between(const struct lines *code, uint32_t first, uint32_t last) {
  if (first > last || last > code->count) return (struct span){"", 0};
  struct span from = lines_at(code, first), to = lines_at(code, last);
  return (struct span){from.bytes, (size_t)(to.bytes + to.size - from.bytes)};
}

static struct span code_line(const struct edit_context *edit, uint32_t line) {
  return span_trim(lines_at(edit->code, line));
}

/* The nearest line with code, at or beyond `line` in the direction of `step`. */
static uint32_t nearest_code(const struct edit_context *edit, uint32_t line, int step) {
  while (line && line <= edit->code->count && !code_line(edit, line).size) line += (uint32_t)step;
  return line;
}

static bool ends_in(struct span code, const char *bytes) {
  return code.size && code.bytes[code.size - 1] && strchr(bytes, code.bytes[code.size - 1]);
}

static bool statement_can_start_at(const struct edit_context *edit, uint32_t line) {
  return ends_in(code_line(edit, nearest_code(edit, line - 1, -1)), ";{}:");
}

static bool holds(const struct item *item, const struct edit_context *edit) {
  if (edit->last < edit->first) return item->line <= edit->last && edit->first <= item->last_line;
  return item->line <= edit->first && edit->last <= item->last_line;
}

static void find_functions(struct edit_context *edit) {
  FOR_ITEMS(item, edit->items) {
    if (item->line > edit->first) break;
    if (item->kind != ITEM_FUNCTION || !holds(item, edit)) continue;
    if (!edit->outer || item->last_line > edit->outer->last_line) edit->outer = item;
    if (item->line < edit->first && edit->last < item->last_line) edit->inner = item;
  }
  if (!edit->inner) edit->inner = edit->outer;
}

/* From the end of what comes before the function, so with any lines of specifiers, to the end of `line`. */
static struct span head_up_to(const struct edit_context *edit, const struct item *function, uint32_t line) {
  uint32_t first = function->line;
  while (first > 1 && code_line(edit, first - 1).size && !statement_can_start_at(edit, first)) first--;
  return lines_between(edit->code, first, line);
}

/* Where the body opens: the first brace outside parentheses. One of a member's initialiser will do. */
static const char *body_of(const struct edit_context *edit, const struct item *function) {
  struct span text = lines_between(edit->code, function->line, function->last_line);
  int parentheses = 0;
  for (size_t i = 0; i < text.size; i++) {
    parentheses += (text.bytes[i] == '(') - (text.bytes[i] == ')');
    if (text.bytes[i] == '{' && parentheses <= 0) return text.bytes + i;
  }
  return NULL;
}

static bool keeps_head(const struct edit_context *edit, const char *body) {
  struct span at = lines_at(edit->code, edit->first);
  if (!body || at.bytes > body) return body;
  if (body >= edit->removed.bytes + edit->removed.size || edit->last < edit->first) return false;
  struct span head = span_trim((struct span){at.bytes, (size_t)(body + 1 - at.bytes)});
  struct span added = span_trim(edit->added);
  return added.size >= head.size && !memcmp(added.bytes, head.bytes, head.size);
}

/* A lambda is constexpr without saying so. */
static bool may_run_at_compile_time(const struct edit_context *edit, const char *body) {
  struct span head = head_up_to(edit, edit->outer, edit->outer->line);
  head.size = (size_t)(body - head.bytes);
  return function_is_lambda(edit->outer) || span_holds(head, "CONSTEXPR") ||
         outline_has_word(head, "constexpr") || outline_has_word(head, "consteval") ||
         (outline_has_word(head, "auto") && !span_holds(head, "->"));
}

static bool keeps_braces(const struct edit_context *edit) {
  const struct outline *before = &edit->before, *after = &edit->after;
  if (before->depth != after->depth) return false;
  if (before->skeleton == after->skeleton) return true;
  struct outline above = outline_of(lines_between(edit->code, edit->outer->line, edit->first - 1));
  if (above.depth + MIN(before->least_depth, after->least_depth) > 0) return true;
  return before->least_depth == after->least_depth &&
         before->blocks_at_least_depth == after->blocks_at_least_depth;
}

static const char *why_unbounded(const struct edit_context *edit) {
  if (edit->before.has_directive || edit->after.has_directive ||
      ends_in(code_line(edit, edit->first - 1), "\\"))
    return "it changes a macro or another directive";
  if (!edit->outer) return "it lies outside the functions that have probes";
  const char *body = body_of(edit, edit->outer);
  if (!keeps_head(edit, body)) return "it changes the declaration of a function";
  if (!keeps_braces(edit)) return "it changes where a function ends";
  if (may_run_at_compile_time(edit, body)) return "the compiler can use its function without running it";
  return NULL;
}

/* Adds the statements that lie on a line, and says whether one starts there or goes on there. */
static bool add_statements(const struct edit_context *edit, uint32_t line, struct impact *impact) {
  size_t count = impact->items.count;
  for (const struct item *item = items_on_line(edit->items, edit->inner->line).begin;
       item != edit->items.end && item->line <= line; item++) {
    bool is_head = item->line == edit->inner->line && item->line != line;
    if (item->kind == ITEM_LINE && !is_head && (item->line == line || line <= item->last_line))
      LIST_ADD(&impact->items, item);
  }
  return impact->items.count > count;
}

/* Whether all that pass the start of the line run a statement that starts on it. */
static bool is_plain_statement(const struct edit_context *edit, uint32_t line) {
  struct span code = code_line(edit, line);
  struct outline outline = outline_of(code);
  return items_find_line(edit->items, line) && !outline.least_depth && !outline.acts_unrun &&
         !outline_starts_with_word(code, "else") && statement_can_start_at(edit, line);
}

static bool add_neighbour(const struct edit_context *edit, struct impact *impact) {
  uint32_t next = nearest_code(edit, edit->first, 1), previous = nearest_code(edit, edit->first - 1, -1);
  if (is_plain_statement(edit, next)) return add_statements(edit, next, impact);
  return outline_of(code_line(edit, previous)).is_whole && is_plain_statement(edit, previous) &&
         add_statements(edit, previous, impact);
}

static bool swaps_whole_statements(const struct edit_context *edit) {
  struct span next = code_line(edit, nearest_code(edit, edit->last + 1, 1));
  return edit->before.is_whole && edit->after.is_whole && statement_can_start_at(edit, edit->first) &&
         !outline_starts_with_word(next, "else");
}

/* The function around a lambda or a local class can evaluate it at compile time, or use its result's type. */
static bool is_in_local_function(const struct edit_context *edit) {
  FOR_ITEMS(item, edit->items) {
    if (item->line > edit->last) break;
    bool is_outer = item->line == edit->outer->line && item->last_line == edit->outer->last_line;
    if (item->kind == ITEM_FUNCTION && !is_outer && item->line < item->last_line &&
        edit->first <= item->last_line)
      return true;
  }
  return false;
}

/* Whether a jump to a later label can pass over a declaration in the edit, and still use what it declares. */
static bool declares_for_later_label(const struct edit_context *edit) {
  uint32_t first = edit->first;
  while (first > edit->outer->line && !statement_can_start_at(edit, first)) first--;
  struct outline whole = outline_of(lines_between(edit->code, first, edit->last));
  if (whole.declares_above_label || edit->after.declares_above_label) return true;
  return (whole.may_declare || edit->after.may_declare) &&
         outline_has_label_in_block(lines_between(edit->code, edit->last + 1, edit->outer->last_line),
                                    whole.depth - whole.least_depth);
}

static bool add_own_statements(const struct edit_context *edit, struct impact *impact) {
  if (is_in_local_function(edit) || declares_for_later_label(edit)) return false;
  if (edit->before.acts_unrun || edit->after.acts_unrun) return false;
  bool whole = swaps_whole_statements(edit);
  if (!span_trim(edit->removed).size) return whole && add_neighbour(edit, impact);
  if (!whole && edit->before.skeleton != edit->after.skeleton) return false;
  for (uint32_t line = edit->first; line <= edit->last; line++) {
    struct span code = code_line(edit, line);
    bool is_bare = !code.size || (whole && impact->items.count && span_is(code, "}"));
    if (!add_statements(edit, line, impact) && !is_bare) return false;
  }
  return true;
}

struct impact edit_impact(struct items items, const struct lines *code, const struct line_edit *change) {
  SCOPED(blanked_text_free)
  struct blanked_text added =
      outline_blank(change->added.bytes, change->added.size, BLANK_COMMENTS_AND_LITERALS);
  struct edit_context edit = {items, code, change->first, change->first + change->removed - 1,
                              .added = {added.copy, change->added.size}};
  edit.removed = lines_between(code, edit.first, edit.last);
  edit.before = outline_of(edit.removed);
  edit.after = outline_of(edit.added);
  find_functions(&edit);

  struct impact impact = {.widened = added.is_closed ? why_unbounded(&edit)
                                                     : "it leaves a comment or a string open"};
  impact.unbounded = impact.widened;
  if (!impact.unbounded && !add_own_statements(&edit, &impact)) {
    FOR_ITEMS(item, items)
      if (item->kind == ITEM_FUNCTION && function_holds_line(edit.outer, item->line))
        LIST_ADD(&impact.items, item);
    impact.widened = "no single statement's probe describes it";
  }
  return impact;
}
