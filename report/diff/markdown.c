#include "report/base/markdown.h"

#include "common/scoped.h"
#include "report/base/describe.h"
#include "report/diff/formats.h"
#include "report/diff/rows.h"

enum { LIST_BUDGET = 12000 }; /* five lists stay below GitHub's limit */

static void add_row(struct buffer *out, const struct change_row *row) {
  buffer_add_text(out, "|");
  markdown_add_cell(out, buffer_text(&row->place));
  markdown_add_cell(out, row->what);
  markdown_add_cell(out, side_view_name(row->first->side));
  if (change_is_loss(row->first)) {
    buffer_add_text(out, " ");
    change_describe_tests(out, row->first, markdown_add_text);
    buffer_add_text(out, " |");
  }
  if (row->first->kind == CHANGE_UNMEASURED) markdown_add_cell(out, row->first->cause);
}

static void add_changes_of_one_kind(struct buffer *out, const struct diff *diff, struct detail detail,
                                    size_t *next) {
  enum change_kind kind = diff->changes.items[*next].kind;
  buffer_printf(out, "\n### %s\n\n| where | what | side |%s\n", change_title(kind),
                kind == CHANGE_MISSED       ? " was covered by |\n|---|---|---|---|"
                : kind == CHANGE_UNMEASURED ? " was covered by | cause |\n|---|---|---|---|---|"
                                            : "\n|---|---|---|");
  struct markdown_list list = {out, detail, .budget = LIST_BUDGET};
  while (*next < diff->changes.count && diff->changes.items[*next].kind == kind) {
    SCOPED(change_row_free) struct change_row row = change_row_take(diff, detail, next);
    add_row(&list.row, &row);
    markdown_end_row(&list);
  }
  markdown_end_list(&list, "cucov diff");
}

static void add_note(struct markdown_list *list, const char *lead, const char *subject, const char *words,
                     const char *object) {
  buffer_printf(&list->row, "- %s: ", lead);
  markdown_add_entry(list, subject);
  buffer_add_text(&list->row, words);
  markdown_add_entry(list, object);
  markdown_end_row(list);
}

static void add_notes(struct buffer *out, const struct diff *diff, struct detail detail) {
  SCOPED(buffer_free) struct buffer text = {0};
  struct markdown_list list = {&text, detail, .budget = LIST_BUDGET};
  EACH(problem, &diff->new->problems) {
    SCOPED_FREE char *message = detail_problem(detail, problem);
    add_note(&list, "Problem", message, "", "");
  }
  EACH(path, &diff->uncompared)
    add_note(&list, "Not compared", *path, " has changed, and one of its texts is missing", "");
  EACH(path, &diff->vanished) add_note(&list, "Not compared", *path, DIFF_VANISHED, "");
  EACH(path, &diff->deleted) add_note(&list, "Deleted", *path, "", "");
  EACH(rename, &diff->renames) add_note(&list, "Renamed", rename->from, " is now ", rename->to);
  EACH(kernel, &diff->gone_kernels) {
    SCOPED_FREE char *name = detail_kernel(detail, *kernel);
    add_note(&list, "Kernel", name, " was launched, and is no longer compiled", "");
  }
  markdown_end_list(&list, "cucov diff");
  if (text.size) buffer_printf(out, "\n### Notes\n\n%s", must_text(&text));
}

static void add_run(struct buffer *out, const char *role, const struct coverage *coverage) {
  SCOPED_FREE char *run = describe_run(&coverage->run);
  buffer_printf(out, "| %s |", role);
  markdown_add_cell(out, run);
  struct totals totals = totals_of(coverage_items(coverage));
  for (int side = 0; side < SIDE_VIEWS; side++)
    markdown_add_cell(out, tally_percent(totals.of[ITEM_LINE][side]).text);
  buffer_add_text(out, "\n");
}

void diff_write_markdown(const struct diff *diff, struct detail detail, FILE *out) {
  SCOPED(buffer_free) struct buffer text = {0};
  SCOPED_FREE char *verdict = change_describe_verdict(diff);
  buffer_printf(&text, "## Coverage\n\n**%s**\n\n", verdict);
  buffer_add_text(&text, "| | run | device lines | host lines | both |\n|---|---|--:|--:|--:|\n");
  add_run(&text, "base", diff->base);
  add_run(&text, "new", diff->new);
  for (size_t next = 0; next < diff->changes.count;) add_changes_of_one_kind(&text, diff, detail, &next);
  add_notes(&text, diff, detail);
  fputs(must_text(&text), out);
}
