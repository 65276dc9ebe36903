/* genhtml 2 refuses a tracefile whose functions, branches and lines disagree, so records that would are
 * dropped. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/utf8.h"
#include "report/export.h"
#include "report/print.h"

struct function {
  char *name;
  uint32_t line;
  bool covered;
};

typedef LIST(struct function) function_list;

struct dropped {
  size_t functions, outcomes;
};

static bool is_lambda(const struct item *function) {
  return strstr(function->text, "{lambda(");
}

/* A reader takes a function to go on until the next one starts, and those of one line for one. */
static bool agrees_with_lines(const struct item *function, struct items rest, struct items on_line) {
  const struct item *first = items_find_line(on_line, function->line);
  if (!first || item_state(first, SIDE_EITHER) == STATE_UNMEASURED) return false;
  if (item_state(function, SIDE_EITHER) == STATE_COVERED)
    return item_state(first, SIDE_EITHER) == STATE_COVERED;
  if (is_lambda(function)) return true;
  FOR_ITEMS(item, on_line) {
    if (item->kind == ITEM_FUNCTION && item_state(item, SIDE_EITHER) == STATE_COVERED) return true;
  }
  bool ran = item_state(first, SIDE_EITHER) == STATE_COVERED;
  for (struct item *item = rest.begin; !ran && item != rest.end; item++) {
    const struct item *next = item + 1;
    if (next != rest.end && next->kind == ITEM_FUNCTION && item_state(next, SIDE_EITHER) <= STATE_MISSED &&
        !is_lambda(next))
      break;
    ran = item->kind == ITEM_LINE && item_state(item, SIDE_EITHER) == STATE_COVERED;
  }
  return !ran;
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
  const struct function *a = left, *b = right;
  return a->line != b->line ? (a->line > b->line) - (a->line < b->line) : strcmp(a->name, b->name);
}

static int by_name_and_line(const void *left, const void *right) {
  int order = strcmp(((const struct function *)left)->name, ((const struct function *)right)->name);
  return order ? order : by_line_and_name(left, right);
}

/* Overloads become name@line. */
static void make_names_unique(function_list *functions) {
  struct function *all = functions->items;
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

static void write_functions(const struct covered_file *file, uint32_t last_line, struct dropped *dropped,
                            FILE *out) {
  function_list functions = {0};
  for (struct items rest = file->items; rest.begin != rest.end;) {
    struct items on_line = items_take_line(&rest);
    FOR_ITEMS(item, on_line) {
      enum state state = item_state(item, SIDE_EITHER);
      if (item->kind != ITEM_FUNCTION || state > STATE_MISSED) continue;
      if (item->line && item->line <= last_line && agrees_with_lines(item, rest, on_line))
        LIST_ADD(&functions, (struct function){plain_name(item->text), item->line, state == STATE_COVERED});
      else
        dropped->functions++;
    }
  }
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
  if (file->presence != SOURCE_CURRENT) return false;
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
  if (dropped.functions || dropped.outcomes)
    complain("LCOV leaves out %zu %s and %zu %s that its readers would take to contradict their lines",
             dropped.functions, kind_name(ITEM_FUNCTION, dropped.functions), dropped.outcomes,
             kind_name(ITEM_BRANCH, dropped.outcomes));
}
