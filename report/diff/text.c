#include "common/scoped.h"
#include "common/text/table.h"
#include "report/base/describe.h"
#include "report/base/print.h"
#include "report/diff/formats.h"
#include "report/diff/rows.h"

static void print_row(const struct change_row *row, FILE *out) {
  const struct change *change = row->first;
  SCOPED(buffer_free) struct buffer story = {0};
  if (change->side != SIDE_EITHER) buffer_printf(&story, " on the %s", side_name(change->side));
  if (change->cause) buffer_printf(&story, " (%s)", change->cause);
  if (change_is_loss(change)) {
    buffer_add_text(&story, ", was covered by ");
    change_describe_tests(&story, change, buffer_add_text);
  }
  print_line(out, COLOUR_RESET, "  %s: %s%s", buffer_text(&row->place), row->what, buffer_text(&story));
}

static void print_changes_of_one_kind(const struct diff *diff, struct detail detail, size_t *next,
                                      FILE *out) {
  enum change_kind kind = diff->changes.items[*next].kind;
  print_heading(out, change_title(kind));
  struct list_cut cut = {detail, .most = MOST_ROWS};
  while (*next < diff->changes.count && diff->changes.items[*next].kind == kind) {
    SCOPED(change_row_free) struct change_row row = change_row_take(diff, detail, next);
    if (list_cut_shows_next(&cut)) print_row(&row, out);
  }
  list_cut_print(&cut, out);
}

static void print_files(const struct diff *diff, struct detail detail, FILE *out) {
  if (diff->renames.count || diff->deleted.count || diff->uncompared.count || diff->vanished.count)
    print_heading(out, "Files");
  struct list_cut cut = {detail, .most = MOST_ROWS};
  EACH(path, &diff->uncompared)
    if (list_cut_shows_next(&cut))
      print_line(out, COLOUR_YELLOW, "  %s has changed, and was not compared: one of its texts is missing",
                 *path);
  EACH(path, &diff->vanished)
    if (list_cut_shows_next(&cut)) print_line(out, COLOUR_YELLOW, "  %s" DIFF_VANISHED, *path);
  EACH(rename, &diff->renames)
    if (list_cut_shows_next(&cut)) print_line(out, COLOUR_RESET, "  %s is now %s", rename->from, rename->to);
  EACH(path, &diff->deleted)
    if (list_cut_shows_next(&cut)) print_line(out, COLOUR_RESET, "  %s was deleted", *path);
  list_cut_print(&cut, out);
}

static void print_gone_kernels(const struct diff *diff, struct detail detail, FILE *out) {
  if (diff->gone_kernels.count) print_heading(out, "Kernels that were launched, and are no longer compiled");
  struct list_cut cut = {detail, .most = MOST_REMARKS};
  EACH(kernel, &diff->gone_kernels) {
    SCOPED_FREE char *name = detail_kernel(detail, *kernel);
    if (list_cut_shows_next(&cut)) print_line(out, COLOUR_RESET, "  %s", name);
  }
  list_cut_print(&cut, out);
}

static void print_totals(const struct diff *diff, FILE *out) {
  const struct totals totals[] = {totals_of(coverage_items(diff->base)),
                                  totals_of(coverage_items(diff->new))};
  struct table table = {0};
  table_add(&table, "lines");
  for (int side = 0; side < SIDE_VIEWS; side++) table_add(&table, "%7s", side_view_name(side));
  for (int run = 0; run < 2; run++) {
    table_end_row(&table);
    table_add(&table, "%s", run ? "new" : "base");
    for (int side = 0; side < SIDE_VIEWS; side++)
      table_add(&table, "%7s", tally_percent(totals[run].of[ITEM_LINE][side]).text);
  }
  putc('\n', out);
  table_print(&table, out);
}

void diff_write_text(const struct diff *diff, struct detail detail, FILE *out) {
  SCOPED_FREE char *base = describe_run(&diff->base->run), *new = describe_run(&diff->new->run);
  print_line(out, COLOUR_BOLD, "base %s", base);
  print_line(out, COLOUR_BOLD, "new  %s", new);
  for (size_t next = 0; next < diff->changes.count;) print_changes_of_one_kind(diff, detail, &next, out);
  print_files(diff, detail, out);
  print_gone_kernels(diff, detail, out);
  if (diff->new->problems.count) print_heading(out, "Problems of the new run");
  detail_print_problems(detail, diff->new, out);
  print_totals(diff, out);
  SCOPED_FREE char *verdict = change_describe_verdict(diff);
  print_line(out, diff_has_losses(diff) ? COLOUR_RED : COLOUR_GREEN, "%s", verdict);
}
