#include "common/table.h"
#include "report/base/describe.h"
#include "report/base/print.h"
#include "report/diff/formats.h"
#include "report/diff/rows.h"

static void print_run(const char *role, const struct coverage *coverage, FILE *out) {
  struct buffer run = {0};
  describe_run(&run, &coverage->run);
  print_line(out, COLOUR_BOLD, "%s %s", role, buffer_text(&run));
  buffer_free(&run);
}

static void print_row(const struct change_row *row, FILE *out) {
  const struct change *change = row->first;
  struct buffer story = {0};
  if (change->side != SIDE_EITHER) buffer_printf(&story, " on the %s", side_name(change->side));
  if (change->cause) buffer_printf(&story, " (%s)", change->cause);
  if (change_is_loss(change)) {
    buffer_add_text(&story, ", was covered by ");
    change_describe_tests(&story, change, buffer_add_text);
  }
  print_line(out, COLOUR_RESET, "  %s: %s%s", buffer_text(&row->place), buffer_text(&row->what),
             buffer_text(&story));
  buffer_free(&story);
}

static void print_files(const struct diff *diff, FILE *out) {
  if (diff->renames.count || diff->deleted.count || diff->uncompared.count || diff->vanished.count)
    print_heading(out, "Files");
  for (size_t i = 0; i < diff->renames.count; i++)
    print_line(out, COLOUR_RESET, "  %s is now %s", diff->renames.items[i].from, diff->renames.items[i].to);
  for (size_t i = 0; i < diff->deleted.count; i++)
    print_line(out, COLOUR_RESET, "  %s was deleted", diff->deleted.items[i]);
  for (size_t i = 0; i < diff->uncompared.count; i++)
    print_line(out, COLOUR_YELLOW, "  %s has changed, and was not compared: one of its texts is missing",
               diff->uncompared.items[i]);
  for (size_t i = 0; i < diff->vanished.count; i++)
    print_line(out, COLOUR_YELLOW, "  %s" DIFF_VANISHED, diff->vanished.items[i]);
}

static void print_totals(const struct diff *diff, FILE *out) {
  const struct totals totals[] = {totals_of_coverage(diff->base), totals_of_coverage(diff->new)};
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

void diff_write_text(const struct diff *diff, FILE *out) {
  print_run("base", diff->base, out);
  print_run("new ", diff->new, out);
  for (size_t next = 0; next < diff->changes.count;) {
    enum change_kind kind = diff->changes.items[next].kind;
    if (!next || diff->changes.items[next - 1].kind != kind) print_heading(out, change_title(kind));
    struct change_row row = change_row_take(diff, &next);
    print_row(&row, out);
    change_row_free(&row);
  }
  print_files(diff, out);
  if (diff->new->problems.count) print_heading(out, "Problems of the new run");
  for (size_t i = 0; i < diff->new->problems.count; i++)
    print_line(out, COLOUR_YELLOW, "  %s: %s", diff->new->problems.items[i].kind,
               diff->new->problems.items[i].message);
  print_totals(diff, out);
  struct buffer verdict = {0};
  change_describe_verdict(&verdict, diff);
  print_line(out, diff_has_losses(diff) ? COLOUR_RED : COLOUR_GREEN, "%s", buffer_text(&verdict));
  buffer_free(&verdict);
}
