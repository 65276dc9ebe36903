#include <inttypes.h>

#include "analysis/source/locate.h"
#include "common/scoped.h"
#include "common/text/table.h"
#include "model/probes.h"
#include "report/base/describe.h"
#include "report/base/print.h"
#include "report/base/report.h"
#include "report/text/annotate.h"

/* A reason to list a line. */
struct line_finding {
  const char *title;
  enum item_kind kind;
  int side;
  bool (*holds)(const struct item *item, int side);
};

static bool is_missed(const struct item *item, int side) {
  return item_state(item, side) == STATE_MISSED;
}

static bool is_unmeasured(const struct item *item, int side) {
  return item_state(item, side) == STATE_UNMEASURED;
}

static bool has_no_code(const struct item *item, int side) {
  return is_missed(item, side) && item_result(item, side).no_code;
}

static bool ran_only_on(const struct item *item, int side) {
  return item->on[side].state == STATE_COVERED && is_missed(item, !side);
}

/* A range goes on over lines that do not count. Outcomes on a missed line are no news. */
static void describe_lines(struct buffer *out, struct items rest, const struct line_finding *finding) {
  struct ranges ranges = {.out = out};
  while (rest.begin != rest.end) {
    struct items on_line = items_on_line(rest, rest.begin->line);
    rest.begin = on_line.end;
    const struct item *line = items_find_line(on_line, on_line.begin->line);
    bool holds = false;
    FOR_ITEMS(item, on_line) holds |= item->kind == finding->kind && finding->holds(item, finding->side);
    if (finding->kind != ITEM_LINE && line && finding->holds(line, finding->side)) holds = false;
    if (holds) ranges_extend(&ranges, on_line.begin->line);
    if (finding->kind != ITEM_LINE || (!holds && line)) ranges_break(&ranges);
  }
  ranges_break(&ranges);
}

static bool shows_side(const struct report *report, int side) {
  return report->side == SIDE_EITHER || report->side == side;
}

static bool has_any(struct tally tally) {
  return tally_measured(tally) || tally.unmeasured;
}

static void add_percent(struct table *table, struct tally tally) {
  table_add(table, "%7s", has_any(tally) ? tally_percent(tally).text : "-");
  table_colour_last(table, !tally_measured(tally) ? COLOUR_DIM
                           : !tally.missed        ? COLOUR_GREEN
                           : tally.covered        ? COLOUR_YELLOW
                                                  : COLOUR_RED);
}

static void add_file_row(struct table *table, const struct report *report, const struct totals *all,
                         const struct covered_file *file) {
  struct totals totals = totals_of(file->items);
  table_add(table, "%s", file->path);
  table_add(table, "%" PRIu64, tally_measured(totals.of[ITEM_LINE][SIDE_EITHER]));
  for (int side = 0; side < SIDE_VIEWS; side++)
    if (shows_side(report, side)) add_percent(table, totals.of[ITEM_LINE][side]);
  for (int kind = ITEM_FUNCTION; kind <= ITEM_CONDITION; kind++)
    if (has_any(all->of[kind][SIDE_EITHER])) add_percent(table, totals.of[kind][SIDE_EITHER]);
  SCOPED(buffer_free) struct buffer missed = {0};
  describe_lines(&missed, file->items, &(struct line_finding){"", ITEM_LINE, SIDE_EITHER, is_missed});
  table_add(table, "%s", buffer_text(&missed));
  table_end_row(table);
}

static void print_files(const struct report *report, const struct totals *all, FILE *out) {
  if (!has_any(all->of[ITEM_LINE][SIDE_EITHER])) return;
  struct table table = {0};
  table_add(&table, "file");
  table_add(&table, "lines");
  for (int side = 0; side < SIDE_VIEWS; side++)
    if (shows_side(report, side)) table_add(&table, "%7s", side_view_name(side));
  for (int kind = ITEM_FUNCTION; kind <= ITEM_CONDITION; kind++)
    if (has_any(all->of[kind][SIDE_EITHER])) table_add(&table, "%s", kind_name(kind, 0));
  table_add(&table, "missed lines");
  table_end_row(&table);
  EACH(file, &report->coverage->files)
    if (items_are_present(file->items)) add_file_row(&table, report, all, file);
  putc('\n', out);
  table_print(&table, out);
}

static void print_findings(const struct coverage *coverage, FILE *out) {
  static const struct line_finding findings[] = {
      {"ran only on the host", ITEM_LINE, SIDE_HOST, ran_only_on},
      {"ran only on the device", ITEM_LINE, SIDE_DEVICE, ran_only_on},
      {"a branch was not taken", ITEM_BRANCH, SIDE_EITHER, is_missed},
      {"a condition was not taken", ITEM_CONDITION, SIDE_EITHER, is_missed},
      {"no code was generated", ITEM_LINE, SIDE_EITHER, has_no_code},
      {"unmeasured on the device", ITEM_LINE, SIDE_DEVICE, is_unmeasured},
      {"unmeasured on the host", ITEM_LINE, SIDE_HOST, is_unmeasured},
      {"a branch is unmeasured", ITEM_BRANCH, SIDE_EITHER, is_unmeasured},
      {"a condition is unmeasured", ITEM_CONDITION, SIDE_EITHER, is_unmeasured}};
  for (const struct line_finding *finding = findings; finding != findings + LENGTH(findings); finding++) {
    bool any = false;
    EACH(file, &coverage->files) {
      SCOPED(buffer_free) struct buffer lines = {0};
      describe_lines(&lines, file->items, finding);
      if (lines.size && !any) print_heading(out, finding->title);
      if (lines.size) print_line(out, COLOUR_RESET, "  %s: %s", file->path, lines.data);
      any |= lines.size != 0;
    }
  }
}

static void print_probes_in_state(const struct probe_array *array, enum state state, FILE *out) {
  static const char *const titles[] = {"set", "not set", "unmeasured"};
  SCOPED(buffer_free) struct buffer list = {0};
  struct ranges ranges = {.out = &list};
  EACH_PROBE(probe, array) {
    if (probe.result.state != state) continue;
    if (*probe.name || probe.number != ranges.last + 1) ranges_break(&ranges);
    ranges_extend(&ranges, probe.number);
    if (!*probe.name) continue;
    ranges_break(&ranges);
    buffer_printf(&list, " (%s)", probe.name);
  }
  ranges_break(&ranges);
  if (list.size) print_line(out, COLOUR_RESET, "  %s: %s", titles[state], list.data);
}

static void print_probes(const struct probe_array *array, FILE *out) {
  struct tally tally = probes_tally(array);
  if (!has_any(tally)) return;
  putc('\n', out);
  print_line(out, COLOUR_BOLD, "probes of %s on the %s: %" PRIu64 " of %" PRIu64 " set", array->name,
             side_name(array->side), tally.covered, tally_measured(tally));
  for (enum state state = STATE_COVERED; state < STATE_ABSENT; state++)
    print_probes_in_state(array, state, out);
}

static void print_causes(const struct coverage *coverage, FILE *out) {
  cause_list causes = tally_causes(coverage);
  if (causes.count) print_heading(out, "why code is unmeasured, and left out of the percentages");
  EACH(tally, &causes) {
    SCOPED_FREE char *counts = describe_counts(tally->count);
    print_line(out, COLOUR_RESET, "  %s: %s", counts, tally->cause);
  }
  free(causes.items);
}

static void print_briefly(const char *title, const word_list *names, FILE *out) {
  enum { MOST_BYTES = 150 };
  if (names->count) print_heading(out, title);
  for (size_t i = 0; i < names->count && i < TEXT_MOST_NAMES; i++)
    print_line(out, COLOUR_RESET, "  %.*s%s", MOST_BYTES, names->items[i],
               strlen(names->items[i]) > MOST_BYTES ? "..." : "");
  if (names->count > TEXT_MOST_NAMES)
    print_line(out, COLOUR_DIM, "  and up to %zu more, which --format json lists",
               names->count - TEXT_MOST_NAMES);
}

static void print_problems(const struct coverage *coverage, FILE *out) {
  size_t count = 0;
  EACH(file, &coverage->files) {
    if (!locate_trouble(file) || !items_are_present(file->items)) continue;
    if (!count++) print_heading(out, "problems");
    print_line(out, COLOUR_YELLOW, "  %s %s; the results are those of the text that was built (see --root)",
               file->path, locate_trouble(file));
  }
  EACH(problem, &coverage->problems) {
    if (!count++) print_heading(out, "problems");
    print_line(out, problem->incomplete ? COLOUR_RED : COLOUR_YELLOW, "  %s: %s", problem->kind,
               problem->message);
  }
}

static void print_totals(const struct report *report, const struct totals *totals, FILE *out) {
  if (!has_any(totals->of[ITEM_LINE][SIDE_EITHER])) return;
  struct table table = {0};
  table_add(&table, "%s", "");
  for (int side = 0; side < SIDE_VIEWS; side++)
    if (shows_side(report, side)) table_add(&table, "%7s", side_view_name(side));
  table_end_row(&table);
  for (int kind = ITEM_LINE; kind <= ITEM_CONDITION; kind++) {
    if (!has_any(totals->of[kind][SIDE_EITHER])) continue;
    table_add(&table, "%s", kind_name(kind, 0));
    for (int side = 0; side < SIDE_VIEWS; side++) {
      struct tally tally = totals->of[kind][side];
      if (!shows_side(report, side)) continue;
      if (tally_measured(tally))
        table_add(&table, "%7s (%" PRIu64 "/%" PRIu64 ")", tally_percent(tally).text, tally.covered,
                  tally_measured(tally));
      else
        table_add(&table, "%7s", tally.unmeasured ? "unmeasured" : "-");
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
  print_findings(coverage, out);
  EACH(array, &coverage->arrays) print_probes(array, out);
  print_causes(coverage, out);
  print_briefly("sources that no program of the run holds", &coverage->unseen_files, out);
  print_briefly("kernels that ran without probes", &coverage->plain_kernels, out);
  print_problems(coverage, out);
  putc('\n', out);
  print_totals(report, &totals, out);
  print_line(out, COLOUR_BOLD, "TOTAL %s", tally_percent(totals.of[ITEM_LINE][SIDE_EITHER]).text);
}
