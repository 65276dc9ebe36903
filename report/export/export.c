#include "report/export/export.h"

#include <string.h>

#include "analysis/source/locate.h"
#include "analysis/source/outline.h"
#include "common/scoped.h"
#include "common/text/lines.h"
#include "model/mcdc.h"
#include "model/probes.h"
#include "report/base/describe.h"
#include "report/base/print.h"

const struct export_format lcov_format = {"LCOV", true}, cobertura_format = {"Cobertura", false};

static bool is_measured(const struct item *item) {
  return item_state(item, SIDE_EITHER) <= STATE_MISSED;
}

static int by_line(const void *left, const void *right) {
  const struct exported_outcome *a = left, *b = right;
  return a->line != b->line ? ORDER(a->line, b->line) : ORDER(a->item, b->item);
}

static size_t indentation(struct span line) {
  return (size_t)(span_trim(line).bytes - line.bytes);
}

/* The decision of `} while (x);` lies past its statement's head, which is the `do` above it. One among a
 * constructor's initialisers is in no statement, and goes to the function's first line. */
static const struct item *head_above(struct items items, const struct lines *source, uint32_t line) {
  size_t depth = indentation(lines_at(source, line));
  for (const struct item *item = items_on_line(items, line).begin; item != items.begin;) {
    item--;
    if (function_holds_line(item, line)) return items_find_line(items, item->line);
    struct span code = lines_at(source, item->line);
    if (item->kind == ITEM_LINE && indentation(code) <= depth && outline_has_word(code, "do")) return item;
  }
  return NULL;
}

static bool is_wholly_measured(struct items decision) {
  FOR_ITEMS(value, decision)
    if (!is_measured(value)) return false;
  return decision.begin;
}

static void gather_outcomes(struct items items, const struct lines *source, struct exported_file *exported) {
  FOR_ITEMS(item, items) {
    if (!item_is_outcome(item) || !is_measured(item)) continue;
    if (item->kind == ITEM_MCDC && (item->outcome || !is_wholly_measured(mcdc_decision(items, item))))
      continue;
    const struct item *statement = items_statement_at(items, item->line);
    if (!statement) statement = head_above(items, source, item->line);
    LIST_ADD(item->kind == ITEM_MCDC ? &exported->decisions : &exported->outcomes,
             (struct exported_outcome){statement ? statement->line : item->line, item});
  }
  LIST_SORT(&exported->outcomes, by_line);
  LIST_SORT(&exported->decisions, by_line);
}

struct exported_file export_file(const struct covered_file *file) {
  struct exported_file exported = {0};
  SCOPED(lines_free) struct lines source = lines_split(file->text, file->text_size);
  gather_outcomes(file->items, &source, &exported);
  uint32_t last = file->text ? source.count : UINT32_MAX; /* #line can name lines that the file lacks */
  size_t next = 0;
  FOR_ITEMS(item, file->items) {
    if (item->kind != ITEM_LINE || !is_measured(item) || !item->line || item->line > last) continue;
    struct exported_line line = {item->line, .covered = item_state(item, SIDE_EITHER) == STATE_COVERED};
    for (; next < exported.outcomes.count && exported.outcomes.items[next].line <= item->line; next++) {
      const struct exported_outcome *outcome = &exported.outcomes.items[next];
      if (outcome->line != item->line) continue;
      if (!line.outcome_count++) line.outcomes = outcome;
      line.taken_count += item_state(outcome->item, SIDE_EITHER) == STATE_COVERED;
    }
    LIST_ADD(&exported.lines, line);
  }
  return exported;
}

void export_free(struct exported_file *exported) {
  free(exported->lines.items);
  free(exported->outcomes.items);
  free(exported->decisions.items);
}

void export_note_omissions(const struct coverage *coverage, const char *format) {
  cause_list causes = tally_causes(coverage);
  EACH(tally, &causes) {
    SCOPED_FREE char *counts = describe_counts(tally->count);
    print_line(stderr, COLOUR_RESET, "cucov: %s leaves out what is unmeasured, %s: %s", format, counts,
               tally->cause);
  }
  free(causes.items);
  if (probes_measured(coverage))
    complain("%s leaves out the probes of CUCOV_HIT and of the program's own arrays, which have no lines",
             format);
  EACH(problem, &coverage->problems) print_line(stderr, COLOUR_RESET, "cucov: %s", problem->message);
}

static bool can_hold(const struct covered_file *file, const struct export_format *format) {
  if (!format->needs_source) return file->status != SOURCE_CHANGED;
  return file->status == SOURCE_CURRENT && !strpbrk(file->location, "\r\n");
}

bool export_takes(const struct covered_file *file, const struct export_format *format) {
  bool takes = can_hold(file, format);
  if (locate_trouble(file))
    print_line(stderr, COLOUR_RESET,
               "cucov: %s %s, %s %s %s; --root names a tree with the text that was built", file->path,
               locate_trouble(file), takes ? "but" : "so", format->name,
               takes ? "lists it" : "leaves it out");
  else if (!takes)
    print_line(stderr, COLOUR_RESET, "cucov: %s leaves out %s, since %s", format->name, file->path,
               locate_is_generated(file) ? "it was generated at run time" : "its path holds a line break");
  return takes;
}

static bool has_lines(const struct covered_file *file) {
  SCOPED(export_free) struct exported_file exported = export_file(file);
  return exported.lines.count;
}

bool export_has_file(const struct coverage *coverage, const struct export_format *format) {
  EACH(file, &coverage->files)
    if (can_hold(file, format) && has_lines(file)) return true;
  EACH(file, &coverage->files)
    if (has_lines(file)) export_takes(file, format);
  export_note_omissions(coverage, format->name);
  complain("%s would hold no file, so nothing is written", format->name);
  return false;
}
