/* genhtml 2 refuses a tracefile whose functions, branches and lines disagree, so records that would are
 * dropped. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "common/scoped.h"
#include "common/text/utf8.h"
#include "report/base/describe.h"
#include "report/base/operands.h"
#include "report/base/print.h"
#include "report/export/export.h"

struct lcov_function {
  char *name;
  uint32_t line;
  bool covered;
};

typedef LIST(struct lcov_function) function_list;

static char *plain_name(const char *text) {
  char *name = utf8_repaired(*text ? text : "function");
  for (char *at = name; *at; at++) *at = *at == ',' ? ';' : iscntrl((unsigned char)*at) ? ' ' : *at;
  return name;
}

static int by_line_and_name(const void *left, const void *right) {
  const struct lcov_function *a = left, *b = right;
  return a->line != b->line ? ORDER(a->line, b->line) : strcmp(a->name, b->name);
}

static int by_name_and_line(const void *left, const void *right) {
  int order = strcmp(((const struct lcov_function *)left)->name, ((const struct lcov_function *)right)->name);
  return order ? order : by_line_and_name(left, right);
}

/* Overloads become name@line. */
static void make_names_unique(function_list *functions) {
  struct lcov_function *all = functions->items;
  LIST_SORT(functions, by_name_and_line);
  for (size_t first = 0, end = 0; first < functions->count; first = end) {
    while (end < functions->count && !strcmp(all[end].name, all[first].name)) end++;
    for (size_t i = first; end - first > 1 && i < end; i++) {
      SCOPED_FREE char *plain = all[i].name;
      all[i].name = i > first && all[i].line == all[i - 1].line
                        ? must_printf("%s@%u.%zu", plain, all[i].line, i - first)
                        : must_printf("%s@%u", plain, all[i].line);
    }
  }
  LIST_SORT(functions, by_line_and_name);
}

static bool has_covered_function(struct items items) {
  FOR_ITEMS(item, items)
    if (item->kind == ITEM_FUNCTION && item_state(item, SIDE_EITHER) == STATE_COVERED) return true;
  return false;
}

/* A reader takes the functions of one line for one, and it goes on until the next that is no lambda. So this
 * walks up from the end, and `ran` says whether a line ran since the last such function that was kept. */
static function_list consistent_functions(struct items items, uint32_t last_line,
                                          uint64_t dropped[ITEM_KINDS]) {
  function_list functions = {0};
  for (bool ran = false; items.end != items.begin;) {
    uint32_t number = items.end[-1].line;
    struct items on_line = items_on_line(items, number);
    items.end = on_line.begin;
    const struct item *line = number && number <= last_line ? items_find_line(on_line, number) : NULL;
    enum state line_state = line ? item_state(line, SIDE_EITHER) : STATE_ABSENT;
    ran |= line_state == STATE_COVERED;
    bool starts_function = false,
         line_has_call = line_state == STATE_COVERED && has_covered_function(on_line);
    FOR_ITEMS(item, on_line) {
      enum state state = item_state(item, SIDE_EITHER);
      if (item->kind != ITEM_FUNCTION || state > STATE_MISSED) continue;
      bool agrees = line_has_call || (state == STATE_MISSED && line_state <= STATE_MISSED &&
                                      (function_is_lambda(item) || !ran));
      if (agrees)
        LIST_ADD(&functions, (struct lcov_function){plain_name(item->text), number, state == STATE_COVERED});
      starts_function |= agrees && !function_is_lambda(item);
      dropped[ITEM_FUNCTION] += !agrees;
    }
    ran &= !starts_function;
  }
  return functions;
}

static void write_functions(const struct covered_file *file, uint32_t last_line, uint64_t dropped[ITEM_KINDS],
                            FILE *out) {
  function_list functions = consistent_functions(file->items, last_line, dropped);
  make_names_unique(&functions);
  size_t covered = 0;
  EACH(function, &functions) fprintf(out, "FN:%u,%s\n", function->line, function->name);
  EACH(function, &functions) {
    fprintf(out, "FNDA:%d,%s\n", function->covered, function->name);
    covered += function->covered;
    free(function->name);
  }
  fprintf(out, "FNF:%zu\nFNH:%zu\n", functions.count, covered);
  free(functions.items);
}

static bool share_decision(const struct item *a, const struct item *b) {
  return a->kind == b->kind && a->line == b->line && a->position == b->position && a->decision == b->decision;
}

static void write_outcomes(const struct exported_line *line, FILE *out) {
  for (size_t i = 0, block = 0, branch = 0; i < line->outcome_count; i++, branch++) {
    const struct item *item = line->outcomes[i].item;
    if (i && !share_decision(item, line->outcomes[i - 1].item)) block++, branch = 0;
    fprintf(out, "BRDA:%u,%zu,%zu,%s\n", line->number, block, branch,
            !line->covered                                   ? "-"
            : item_state(item, SIDE_EITHER) == STATE_COVERED ? "1"
                                                             : "0");
  }
}

static void write_lines(const struct exported_file *exported, uint64_t dropped[ITEM_KINDS], FILE *out) {
  size_t outcomes = 0, taken = 0, covered = 0;
  EACH(line, &exported->lines) {
    if (line->covered != (line->taken_count != 0)) continue;
    write_outcomes(line, out);
    outcomes += line->outcome_count;
    taken += line->taken_count;
  }
  dropped[ITEM_BRANCH] += exported->outcomes.count - outcomes;
  fprintf(out, "BRF:%zu\nBRH:%zu\n", outcomes, taken);
  EACH(line, &exported->lines) {
    fprintf(out, "DA:%u,%d\n", line->number, line->covered);
    covered += line->covered;
  }
  fprintf(out, "LF:%zu\nLH:%zu\n", exported->lines.count, covered);
}

static size_t count_operands(const struct exported_outcome *decision) {
  return strlen(decision->item->text);
}

static bool have_equal_sizes(const struct exported_outcome *begin, const struct exported_outcome *end) {
  for (; begin < end; begin++)
    for (const struct exported_outcome *other = begin + 1; other < end; other++)
      if (count_operands(begin) == count_operands(other)) return true;
  return false;
}

/* A reader knows a line's groups only by their sizes, so if two would be alike, all make one group. */
static void write_groups(const struct covered_file *file, const struct exported_outcome *begin,
                         const struct exported_outcome *end, struct tally *tally, FILE *out) {
  bool are_joined = have_equal_sizes(begin, end);
  size_t total = 0, before = 0;
  for (const struct exported_outcome *decision = begin; decision < end; decision++)
    total += count_operands(decision);
  for (const struct exported_outcome *decision = begin; decision < end; decision++) {
    struct items values = mcdc_decision(file->items, decision->item);
    FOR_ITEMS(item, values) {
      SCOPED_FREE char *source = operand_source(file, values.begin + item->outcome / 2 * 2);
      SCOPED_FREE char *text =
          source ? utf8_repaired(source) : must_printf("operand %u", mcdc_operand(item) + 1);
      bool is_shown = item_state(item, SIDE_EITHER) == STATE_COVERED;
      fprintf(out, "MCDC:%u,%zu,%c,%d,%zu,%s\n", decision->line,
              are_joined ? total : count_operands(decision), mcdc_value(item) ? 't' : 'f', is_shown,
              before + mcdc_operand(item), text);
      tally->covered += is_shown;
      tally->missed += !is_shown;
    }
    if (are_joined) before += count_operands(decision);
  }
}

/* A reader would make up the line of a decision that has none. */
static void write_mcdc(const struct covered_file *file, const struct exported_file *exported,
                       uint64_t dropped[ITEM_KINDS], FILE *out) {
  struct tally tally = {0};
  const struct exported_outcome *at = exported->decisions.items, *end = at + exported->decisions.count;
  EACH(decision, &exported->decisions) dropped[ITEM_MCDC] += count_operands(decision);
  EACH(line, &exported->lines) {
    while (at < end && at->line < line->number) at++;
    const struct exported_outcome *first = at;
    while (at < end && at->line == line->number) at++;
    write_groups(file, first, at, &tally, out);
  }
  dropped[ITEM_MCDC] -= tally_measured(tally) / 2;
  fprintf(out, "MCF:%" PRIu64 "\nMCH:%" PRIu64 "\n", tally_measured(tally), tally.covered);
}

static void write_test_name(const char *name, FILE *out) {
  fputs("TN:", out);
  for (; *name; name++) putc(isalnum((unsigned char)*name) ? *name : '_', out);
  putc('\n', out);
}

void report_lcov(const struct report *report, FILE *out) {
  const struct coverage *coverage = report->coverage;
  uint64_t dropped[ITEM_KINDS] = {0};
  EACH(file, &coverage->files) {
    SCOPED(export_free) struct exported_file exported = export_file(file);
    if (!exported.lines.count || !export_takes(file, &lcov_format)) continue;
    write_test_name(coverage->run.name, out);
    fprintf(out, "SF:%s\n", file->location);
    write_functions(file, exported.lines.items[exported.lines.count - 1].number, dropped, out);
    if (report->with_mcdc && exported.decisions.count) write_mcdc(file, &exported, dropped, out);
    write_lines(&exported, dropped, out);
    fputs("end_of_record\n", out);
  }
  export_note_omissions(coverage, "LCOV");
  if (!dropped[ITEM_FUNCTION] && !dropped[ITEM_BRANCH] && !dropped[ITEM_MCDC]) return;
  SCOPED_FREE char *counts = describe_counts(dropped);
  complain("LCOV leaves out %s, which its readers would take to contradict the lines, or which have none",
           counts);
}
