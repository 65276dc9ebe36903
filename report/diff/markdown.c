/* For a comment on a pull request. GitHub takes 65,536 characters, so each list has a budget and says what it
 * cut. */
#include <ctype.h>
#include <string.h>

#include "common/scoped.h"
#include "common/text/utf8.h"
#include "report/base/describe.h"
#include "report/diff/formats.h"
#include "report/diff/rows.h"

enum { MOST_BYTES_A_LIST = 7000, MOST_BYTES_A_TEXT = 1000 };

/* No markup, HTML, mention or table border can come of users' text. An underscore inside a word is plain. */
static void add_text(struct buffer *out, const char *text) {
  SCOPED_FREE char *repaired = utf8_repaired(text);
  for (const char *at = repaired; *at; at++) {
    bool starts_character = (*at & 0xC0) != 0x80;
    if (at - repaired > MOST_BYTES_A_TEXT && starts_character) return buffer_add_text(out, "...");
    bool is_inside_word = at != repaired && isalnum((unsigned char)at[-1]) && isalnum((unsigned char)at[1]);
    if (iscntrl((unsigned char)*at))
      buffer_add_text(out, UTF8_REPLACEMENT);
    else if (strchr("\\`*[]<>&|~$#!", *at) || (*at == '_' && !is_inside_word))
      buffer_printf(out, "&#%d;", *at);
    else if (*at == '@')
      buffer_add_text(out, "@&#8203;");
    else
      buffer_add(out, at, 1);
  }
}

static void add_cell(struct buffer *out, const char *text) {
  buffer_add_text(out, " ");
  add_text(out, text);
  buffer_add_text(out, " |");
}

static void add_row(struct buffer *out, const struct change_row *row) {
  buffer_add_text(out, "|");
  add_cell(out, buffer_text(&row->place));
  add_cell(out, row->what);
  add_cell(out, side_view_name(row->first->side));
  if (change_is_loss(row->first)) {
    buffer_add_text(out, " ");
    change_describe_tests(out, row->first, add_text);
    buffer_add_text(out, " |");
  }
  if (row->first->kind == CHANGE_UNMEASURED) add_cell(out, row->first->cause);
  buffer_add_text(out, "\n");
}

static void add_cut(struct buffer *out, size_t cut) {
  if (cut) buffer_printf(out, "\nAnd %zu more; `cucov diff` lists them all.\n", cut);
}

static void add_changes_of_one_kind(struct buffer *out, const struct diff *diff, size_t *next) {
  enum change_kind kind = diff->changes.items[*next].kind;
  buffer_printf(out, "\n### %s\n\n| where | what | side |%s\n", change_title(kind),
                kind == CHANGE_MISSED       ? " was covered by |\n|---|---|---|---|"
                : kind == CHANGE_UNMEASURED ? " was covered by | cause |\n|---|---|---|---|---|"
                                            : "\n|---|---|---|");
  size_t start = out->size, cut = 0;
  while (*next < diff->changes.count && diff->changes.items[*next].kind == kind) {
    SCOPED(change_row_free) struct change_row row = change_row_take(diff, next);
    if (out->size - start < MOST_BYTES_A_LIST)
      add_row(out, &row);
    else
      cut++;
  }
  add_cut(out, cut);
}

struct notes_list {
  struct buffer text;
  size_t cut;
};

static void add_note(struct notes_list *list, const char *lead, const char *subject, const char *words,
                     const char *object) {
  if (list->text.size >= MOST_BYTES_A_LIST) {
    list->cut++;
    return;
  }
  buffer_printf(&list->text, "- %s: ", lead);
  add_text(&list->text, subject);
  buffer_add_text(&list->text, words);
  add_text(&list->text, object);
  buffer_add_text(&list->text, "\n");
}

static void add_notes(struct buffer *out, const struct diff *diff) {
  struct notes_list list = {0};
  EACH(problem, &diff->new->problems) add_note(&list, "Problem", problem->message, "", "");
  EACH(path, &diff->uncompared)
    add_note(&list, "Not compared", *path, " has changed, and one of its texts is missing", "");
  EACH(path, &diff->vanished) add_note(&list, "Not compared", *path, DIFF_VANISHED, "");
  EACH(path, &diff->deleted) add_note(&list, "Deleted", *path, "", "");
  EACH(rename, &diff->renames) add_note(&list, "Renamed", rename->from, " is now ", rename->to);
  if (list.text.size) buffer_printf(out, "\n### Notes\n\n%s", list.text.data);
  add_cut(out, list.cut);
  buffer_free(&list.text);
}

static void add_run(struct buffer *out, const char *role, const struct coverage *coverage) {
  SCOPED_FREE char *run = describe_run(&coverage->run);
  buffer_printf(out, "| %s |", role);
  add_cell(out, run);
  struct totals totals = totals_of(coverage_items(coverage));
  for (int side = 0; side < SIDE_VIEWS; side++) add_cell(out, tally_percent(totals.of[ITEM_LINE][side]).text);
  buffer_add_text(out, "\n");
}

void diff_write_markdown(const struct diff *diff, FILE *out) {
  SCOPED(buffer_free) struct buffer text = {0};
  SCOPED_FREE char *verdict = change_describe_verdict(diff);
  buffer_printf(&text, "## Coverage\n\n**%s**\n\n", verdict);
  buffer_add_text(&text, "| | run | device lines | host lines | both |\n|---|---|--:|--:|--:|\n");
  add_run(&text, "base", diff->base);
  add_run(&text, "new", diff->new);
  for (size_t next = 0; next < diff->changes.count;) add_changes_of_one_kind(&text, diff, &next);
  add_notes(&text, diff);
  fputs(must_text(&text), out);
}
