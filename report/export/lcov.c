/* genhtml 2 refuses a tracefile whose functions, branches and lines disagree, so records that would are
 * dropped. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/utf8.h"
#include "report/base/describe.h"
#include "report/base/print.h"
#include "report/export/export.h"

struct lcov_function {
  char *name;
  uint32_t line;
  bool covered;
};

typedef LIST(struct lcov_function) function_list;

struct dropped {
  size_t functions, outcomes;
};

static bool is_lambda(const struct item *function) {
  return strstr(function->text, "{lambda(");
}

static char *plain_name(const char *text) {
  struct buffer name = {0};
  utf8_add_repaired(&name, text, strlen(text));
  if (!name.size) buffer_add_text(&name, "function");
  for (char *at = must(name.failed ? NULL : name.data); *at; at++)
    *at = *at == ',' ? ';' : iscntrl((unsigned char)*at) ? ' ' : *at;
  return name.data;
}

static int by_line_and_name(const void *left, const void *right) {
  const struct lcov_function *a = left, *b = right;
  return a->line != b->line ? (a->line > b->line) - (a->line < b->line) : strcmp(a->name, b->name);
}

static int by_name_and_line(const void *left, const void *right) {
  int order = strcmp(((const struct lcov_function *)left)->name, ((const struct lcov_function *)right)->name);
  return order ? order : by_line_and_name(left, right);
}

/* Overloads become name@line. */
static void make_names_unique(function_list *functions) {
  struct lcov_function *all = functions->items;
  qsort(all, functions->count, sizeof *all, by_name_and_line);
  for (size_t first = 0, end = 0; first < functions->count; first = end) {
    while (end < functions->count && !strcmp(all[end].name, all[first].name)) end++;
    for (size_t i = first; end - first > 1 && i < end; i++) {
      char *plain = all[i].name;
      all[i].name = i > first && all[i].line == all[i - 1].line
                        ? must_printf("%s@%u.%zu", plain, all[i].line, i - first)
                        : must_printf("%s@%u", plain, all[i].line);
      free(plain);
    }
  }
  qsort(all, functions->count, sizeof *all, by_line_and_name);
}

static bool has_covered_function(struct items items) {
  FOR_ITEMS(item, items) {
    if (item->kind == ITEM_FUNCTION && item_state(item, SIDE_EITHER) == STATE_COVERED) return true;
  }
  return false;
}

/* A reader takes the functions of one line for one, and it goes on until the next that is no lambda. So this
 * walks up from the end, and `ran` says whether a line ran since the last such function that was kept. */
static function_list consistent_functions(struct items items, uint32_t last_line, struct dropped *dropped) {
  function_list functions = {0};
  for (bool ran = false; items.end != items.begin;) {
    uint32_t number = items.end[-1].line;
    struct items on_line = {items.end, items.end};
    while (on_line.begin != items.begin && on_line.begin[-1].line == number) on_line.begin--;
    items.end = on_line.begin;
    const struct item *line = number && number <= last_line ? items_find_line(on_line, number) : NULL;
    enum state line_state = line ? item_state(line, SIDE_EITHER) : STATE_ABSENT;
    ran |= line_state == STATE_COVERED;
    bool starts_function = false,
         line_has_call = line_state == STATE_COVERED && has_covered_function(on_line);
    FOR_ITEMS(item, on_line) {
      enum state state = item_state(item, SIDE_EITHER);
      if (item->kind != ITEM_FUNCTION || state > STATE_MISSED) continue;
      bool agrees =
          line_has_call || (state == STATE_MISSED && line_state <= STATE_MISSED && (is_lambda(item) || !ran));
      if (agrees)
        LIST_ADD(&functions, (struct lcov_function){plain_name(item->text), number, state == STATE_COVERED});
      starts_function |= agrees && !is_lambda(item);
      dropped->functions += !agrees;
    }
    ran &= !starts_function;
  }
  return functions;
}

static void write_functions(const struct covered_file *file, uint32_t last_line, struct dropped *dropped,
                            FILE *out) {
  function_list functions = consistent_functions(file->items, last_line, dropped);
  if (functions.count) make_names_unique(&functions);
  size_t covered = 0;
  for (size_t i = 0; i < functions.count; i++)
    fprintf(out, "FN:%u,%s\n", functions.items[i].line, functions.items[i].name);
  for (size_t i = 0; i < functions.count; i++) {
    fprintf(out, "FNDA:%d,%s\n", functions.items[i].covered, functions.items[i].name);
    covered += functions.items[i].covered;
    free(functions.items[i].name);
  }
  fprintf(out, "FNF:%zu\nFNH:%zu\n", functions.count, covered);
  free(functions.items);
}

static void write_outcomes(const struct exported_line *line, FILE *out) {
  for (size_t i = 0, block = 0, branch = 0; i < line->outcome_count; i++, branch++) {
    const struct item *item = line->outcomes[i].item;
    if (i && !items_share_decision(item, line->outcomes[i - 1].item)) block++, branch = 0;
    fprintf(out, "BRDA:%u,%zu,%zu,%s\n", line->number, block, branch,
            !line->covered                                   ? "-"
            : item_state(item, SIDE_EITHER) == STATE_COVERED ? "1"
                                                             : "0");
  }
}

static void write_lines(const struct exported_file *exported, struct dropped *dropped, FILE *out) {
  size_t outcomes = 0, taken = 0, covered = 0;
  for (size_t i = 0; i < exported->lines.count; i++) {
    const struct exported_line *line = &exported->lines.items[i];
    if (line->covered != (line->taken_count != 0)) continue;
    write_outcomes(line, out);
    outcomes += line->outcome_count;
    taken += line->taken_count;
  }
  dropped->outcomes += exported->outcomes.count - outcomes;
  fprintf(out, "BRF:%zu\nBRH:%zu\n", outcomes, taken);
  for (size_t i = 0; i < exported->lines.count; i++) {
    fprintf(out, "DA:%u,%d\n", exported->lines.items[i].number, exported->lines.items[i].covered);
    covered += exported->lines.items[i].covered;
  }
  fprintf(out, "LF:%zu\nLH:%zu\n", exported->lines.count, covered);
}

static bool can_be_named(const struct covered_file *file) {
  export_note_trouble(file, "LCOV", true);
  if (file->status != SOURCE_CURRENT) return false;
  if (!strpbrk(file->location, "\r\n")) return true;
  print_line(stderr, COLOUR_RESET, "cucov: LCOV leaves out %s, since its path holds a line break",
             file->path);
  return false;
}

static void write_test_name(const char *name, FILE *out) {
  fputs("TN:", out);
  for (; *name; name++) putc(isalnum((unsigned char)*name) ? *name : '_', out);
  putc('\n', out);
}

void report_lcov(const struct report *report, FILE *out) {
  const struct coverage *coverage = report->coverage;
  struct dropped dropped = {0};
  for (size_t i = 0; i < coverage->files.count; i++) {
    const struct covered_file *file = &coverage->files.items[i];
    struct exported_file exported = export_file(file);
    if (exported.lines.count && can_be_named(file)) {
      write_test_name(coverage->run.name, out);
      fprintf(out, "SF:%s\n", file->location);
      write_functions(file, exported.lines.items[exported.lines.count - 1].number, &dropped, out);
      write_lines(&exported, &dropped, out);
      fputs("end_of_record\n", out);
    }
    export_free(&exported);
  }
  export_note_omissions(coverage, "LCOV");
  if (!dropped.functions && !dropped.outcomes) return;
  struct buffer counts = {0};
  describe_counts(
      &counts, (uint64_t[ITEM_KINDS]){[ITEM_FUNCTION] = dropped.functions, [ITEM_BRANCH] = dropped.outcomes});
  complain("LCOV leaves out %s, which its readers would take to contradict the lines, or which have none",
           buffer_text(&counts));
  buffer_free(&counts);
}
