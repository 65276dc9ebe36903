#include <inttypes.h>

#include "analysis/source/locate.h"
#include "common/scoped.h"
#include "common/text/table.h"
#include "model/folders.h"
#include "model/probes.h"
#include "report/base/describe.h"
#include "report/base/findings.h"
#include "report/base/operands.h"
#include "report/base/print.h"
#include "report/base/report.h"
#include "report/text/annotate.h"
#include "report/text/kernels.h"

static void add_percent(struct table *table, struct tally tally) {
  table_add(table, "%7s", tally_has_any(tally) ? tally_percent(tally).text : "-");
  table_colour_last(table, !tally_measured(tally) ? COLOUR_DIM
                           : !tally.missed        ? COLOUR_GREEN
                           : tally.covered        ? COLOUR_YELLOW
                                                  : COLOUR_RED);
}

/* The columns that files and folders share, after their names. */
static void add_headings(struct table *table, const struct report *report, const struct totals *all) {
  table_add(table, "lines");
  for (int side = 0; side < SIDE_VIEWS; side++)
    if (report_shows_side(report, side)) table_add(table, "%7s", side_view_name(side));
  for (int kind = ITEM_FUNCTION; kind <= ITEM_MCDC; kind++)
    if (tally_has_any(all->of[kind][SIDE_EITHER])) table_add(table, "%s", kind_heading(kind));
}

static void add_numbers(struct table *table, const struct report *report, const struct totals *all,
                        struct items items) {
  struct totals totals = totals_of(items);
  table_add(table, "%" PRIu64, tally_measured(totals.of[ITEM_LINE][SIDE_EITHER]));
  for (int side = 0; side < SIDE_VIEWS; side++)
    if (report_shows_side(report, side)) add_percent(table, totals.of[ITEM_LINE][side]);
  for (int kind = ITEM_FUNCTION; kind <= ITEM_MCDC; kind++)
    if (tally_has_any(all->of[kind][SIDE_EITHER])) add_percent(table, totals.of[kind][SIDE_EITHER]);
}

static void print_files(const struct report *report, const struct totals *all, FILE *out) {
  if (!tally_has_any(all->of[ITEM_LINE][SIDE_EITHER])) return;
  struct table table = {0};
  table_add(&table, "file");
  add_headings(&table, report, all);
  table_add(&table, "%s", missed_lines.title);
  EACH(file, &report->coverage->files) {
    if (!items_are_present(file->items)) continue;
    table_end_row(&table);
    table_add(&table, "%s", file->path);
    add_numbers(&table, report, all, file->items);
    SCOPED_FREE char *missed = finding_describe(&missed_lines, file->items, report->detail);
    table_add(&table, "%s", missed);
  }
  putc('\n', out);
  table_print(&table, out);
}

static void print_folders(const struct report *report, const struct totals *all, FILE *out) {
  folder_list folders = folders_of(report->coverage);
  if (!folders.count) return;
  struct table table = {0};
  table_add(&table, "folder");
  table_add(&table, "files");
  add_headings(&table, report, all);
  struct list_cut cut = {report->detail, .most = MOST_ROWS};
  EACH(folder, &folders) {
    if (!list_cut_shows_next(&cut)) continue;
    table_end_row(&table);
    table_add(&table, "%.*s", SPAN(folder->path));
    table_add(&table, "%zu", folder->file_count);
    add_numbers(&table, report, all, folder->items);
  }
  putc('\n', out);
  table_print(&table, out);
  list_cut_print(&cut, out);
  free(folders.items);
}

static void print_finding(const struct report *report, const struct finding *finding, FILE *out) {
  struct list_cut cut = {report->detail, .most = MOST_REMARKS};
  EACH(file, &report->coverage->files) {
    SCOPED_FREE char *lines = finding_describe(finding, file->items, report->detail);
    if (*lines && !cut.count) print_heading(out, finding->title);
    if (*lines && list_cut_shows_next(&cut)) print_line(out, COLOUR_RESET, "  %s: %s", file->path, lines);
  }
  list_cut_print(&cut, out);
}

static void print_tests_to_write(const struct report *report, FILE *out) {
  struct list_cut cut = {report->detail, .most = MOST_ROWS};
  EACH(file, &report->coverage->files)
    for (struct items rest = file->items, decision; mcdc_next_decision(&rest, &decision);)
      FOR_ITEMS(item, decision) {
        if (item_state(item, SIDE_EITHER) != STATE_MISSED) continue;
        if (!cut.count) print_heading(out, "still to be shown for MC/DC");
        if (!list_cut_shows_next(&cut)) continue;
        SCOPED_FREE char *test = operand_describe_test(file, decision, item);
        if (item->number)
          print_line(out, COLOUR_RESET, "  %s:%u, decision %u: %s", file->path, item->line, item->number + 1,
                     test);
        else
          print_line(out, COLOUR_RESET, "  %s:%u: %s", file->path, item->line, test);
      }
  list_cut_print(&cut, out);
}

static void print_probes_in_state(const struct probe_array *array, enum state state, struct detail detail,
                                  FILE *out) {
  static const char *const titles[] = {"set", "not set", "unmeasured"};
  SCOPED(buffer_free) struct buffer list = {0};
  struct ranges ranges = {.out = &list, .cut = {detail, .most = MOST_ROWS}};
  EACH_PROBE(probe, array) {
    if (probe.result.state != state) continue;
    if (*probe.name || probe.number != ranges.last + 1) ranges_break(&ranges);
    ranges_extend(&ranges, probe.number);
    if (*probe.name && ranges_break(&ranges)) buffer_printf(&list, " (%s)", probe.name);
  }
  ranges_end(&ranges);
  if (list.size) print_line(out, COLOUR_RESET, "  %s: %s", titles[state], list.data);
}

static void print_probes(const struct probe_array *array, struct detail detail, FILE *out) {
  struct tally tally = probes_tally(array);
  if (!tally_has_any(tally)) return;
  putc('\n', out);
  print_line(out, COLOUR_BOLD, "probes of %s on the %s: %" PRIu64 " of %" PRIu64 " set", array->name,
             side_name(array->side), tally.covered, tally_measured(tally));
  for (enum state state = STATE_COVERED; state < STATE_ABSENT; state++)
    print_probes_in_state(array, state, detail, out);
}

static void print_causes(const struct report *report, FILE *out) {
  cause_list causes = tally_causes(report->coverage);
  if (causes.count) print_heading(out, "why code is unmeasured, and left out of the percentages");
  struct list_cut cut = {report->detail, .most = MOST_REMARKS};
  EACH(tally, &causes) {
    SCOPED_FREE char *counts = describe_counts(tally->count);
    if (list_cut_shows_next(&cut)) print_line(out, COLOUR_RESET, "  %s: %s", counts, tally->cause);
  }
  list_cut_print(&cut, out);
  free(causes.items);
}

/* Past the first few, no file was read to see whether it defines a function. */
static void print_unseen_files(const struct report *report, FILE *out) {
  const word_list *paths = &report->coverage->unseen_files;
  if (paths->count) print_heading(out, "sources that no program of the run holds");
  struct list_cut cut = {report->detail, .most = TEXT_MOST_NAMES};
  EACH(path, paths)
    if (list_cut_shows_next(&cut)) print_line(out, COLOUR_RESET, "  %s", *path);
  if (list_cut_hidden(&cut))
    print_line(out, COLOUR_DIM, "  and up to %zu more, which --all lists", list_cut_hidden(&cut));
}

static void print_plain_kernels(const struct report *report, FILE *out) {
  if (report->coverage->plain_kernels.count) print_heading(out, "kernels that ran without probes");
  struct list_cut cut = {report->detail, .most = TEXT_MOST_NAMES};
  EACH(kernel, &report->coverage->plain_kernels) {
    if (!list_cut_shows_next(&cut)) continue;
    SCOPED_FREE char *name = detail_kernel(report->detail, *kernel);
    print_line(out, COLOUR_RESET, "  %s", name);
  }
  list_cut_print(&cut, out);
}

static void print_problems(const struct report *report, FILE *out) {
  struct list_cut cut = {report->detail, .most = MOST_REMARKS};
  EACH(file, &report->coverage->files) {
    if (!locate_trouble(file) || !items_are_present(file->items)) continue;
    if (!cut.count) print_heading(out, "problems");
    if (list_cut_shows_next(&cut))
      print_line(out, COLOUR_YELLOW, "  %s %s; the results are those of the text that was built (see --root)",
                 file->path, locate_trouble(file));
  }
  list_cut_print(&cut, out);
  if (report->coverage->problems.count && !cut.count) print_heading(out, "problems");
  detail_print_problems(report->detail, report->coverage, out);
}

static void print_totals(const struct report *report, const struct totals *totals, FILE *out) {
  if (!tally_has_any(totals->of[ITEM_LINE][SIDE_EITHER])) return;
  struct table table = {0};
  table_add(&table, "%s", "");
  for (int side = 0; side < SIDE_VIEWS; side++)
    if (report_shows_side(report, side)) table_add(&table, "%7s", side_view_name(side));
  table_end_row(&table);
  for (int kind = ITEM_LINE; kind <= ITEM_MCDC; kind++) {
    if (!tally_has_any(totals->of[kind][SIDE_EITHER])) continue;
    table_add(&table, "%s", kind_heading(kind));
    for (int side = 0; side < SIDE_VIEWS; side++) {
      SCOPED_FREE char *tally = describe_tally(totals->of[kind][side]);
      if (report_shows_side(report, side)) table_add(&table, "%s", tally);
    }
    table_end_row(&table);
  }
  table_print(&table, out);
}

void report_text(const struct report *report, FILE *out) {
  const struct coverage *coverage = report->coverage;
  struct totals totals = totals_of(coverage_items(coverage));
  SCOPED_FREE char *run = describe_run(&coverage->run);
  print_line(out, COLOUR_BOLD, "run %s", run);
  if (*report->narrowing) print_line(out, COLOUR_RESET, "only %s", report->narrowing);
  EACH(file, &coverage->files)
    if (report->annotate && items_are_present(file->items)) annotate_file(file, out);
  print_files(report, &totals, out);
  print_folders(report, &totals, out);
  for (const struct finding *const *finding = other_findings; *finding; finding++)
    print_finding(report, *finding, out);
  print_tests_to_write(report, out);
  print_kernels(report, out);
  EACH(array, &coverage->arrays) print_probes(array, report->detail, out);
  print_causes(report, out);
  print_unseen_files(report, out);
  print_plain_kernels(report, out);
  print_problems(report, out);
  putc('\n', out);
  print_totals(report, &totals, out);
  print_line(out, COLOUR_BOLD, "TOTAL %s", tally_percent(totals.of[ITEM_LINE][SIDE_EITHER]).text);
}
