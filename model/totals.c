#include "model/totals.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/mcdc.h"
#include "model/probes.h"

struct result item_result(const struct item *item, int side) {
  if (side != SIDE_EITHER) return item->on[side];
  struct result device = item->on[SIDE_DEVICE], host = item->on[SIDE_HOST];
  if (device.is_doubted && device.state == STATE_UNMEASURED && host.state != STATE_COVERED) return device;
  if (host.is_doubted && host.state == STATE_UNMEASURED && device.state != STATE_COVERED) return host;
  if (device.state != host.state) return device.state < host.state ? device : host;
  device.no_code = device.no_code && host.no_code;
  return device;
}

enum state item_state(const struct item *item, int side) {
  return item_result(item, side).state;
}

const char *result_cause(struct result result) {
  return result.no_code ? "no code was generated" : result.cause;
}

struct result item_counted(struct items around, const struct item *item, int side) {
  if (item->kind != ITEM_MCDC) return item_result(item, side);
  return mcdc_value(item) && item + 1 != around.end ? mcdc_operand_result(item, side)
                                                    : (struct result){.state = STATE_ABSENT};
}

bool result_is_doubted(struct result result) {
  return result.is_doubted && result.state == STATE_UNMEASURED;
}

bool result_is_left_to_compiler(struct result result) {
  return result.state == STATE_ABSENT && result.cause;
}

bool item_is_outcome(const struct item *item) {
  return item->kind == ITEM_BRANCH || item->kind == ITEM_CONDITION || item->kind == ITEM_MCDC;
}

bool function_is_lambda(const struct item *function) {
  return strstr(function->text, "{lambda(");
}

bool function_holds_line(const struct item *item, uint32_t line) {
  return item->kind == ITEM_FUNCTION && item->line <= line && line <= item->last_line;
}

bool items_are_present(struct items items) {
  FOR_ITEMS(item, items)
    if (item_state(item, SIDE_EITHER) != STATE_ABSENT) return true;
  return false;
}

struct items items_on_line(struct items items, uint32_t line) {
  for (struct item *high = items.end; items.begin != high && items.begin->line < line;) {
    struct item *middle = items.begin + (high - items.begin) / 2;
    if (middle->line < line)
      items.begin = middle + 1;
    else
      high = middle;
  }
  struct item *end = items.begin;
  while (end != items.end && end->line == line) end++;
  return (struct items){items.begin, end};
}

const struct item *items_find_line(struct items items, uint32_t line) {
  items = items_on_line(items, line);
  bool found = items.begin != items.end && items.begin->kind == ITEM_LINE &&
               item_state(items.begin, SIDE_EITHER) != STATE_ABSENT;
  return found ? items.begin : NULL;
}

const struct item *items_statement_at(struct items items, uint32_t line) {
  const struct item *starting = items_find_line(items, line);
  if (starting) return starting;
  for (const struct item *item = items_on_line(items, line).begin; item != items.begin;) {
    item--;
    if (function_holds_line(item, line)) return NULL;
    if (item->kind == ITEM_LINE && item->last_line >= line) return item;
  }
  return NULL;
}

void tally_add(struct tally *tally, enum state state) {
  tally->covered += state == STATE_COVERED;
  tally->missed += state == STATE_MISSED;
  tally->unmeasured += state == STATE_UNMEASURED;
}

struct totals totals_of(struct items items) {
  struct totals totals = {0};
  FOR_ITEMS(item, items)
    for (int side = 0; side < SIDE_VIEWS; side++)
      tally_add(&totals.of[item->kind][side], item_counted(items, item, side).state);
  return totals;
}

uint64_t tally_measured(struct tally tally) {
  return tally.covered + tally.missed;
}

bool tally_has_any(struct tally tally) {
  return tally_measured(tally) || tally.unmeasured;
}

static int by_frequency(const void *left, const void *right) {
  const struct cause_tally *a = left, *b = right;
  for (int kind = 0; kind < ITEM_KINDS; kind++)
    if (a->count[kind] != b->count[kind]) return a->count[kind] > b->count[kind] ? -1 : 1;
  return strcmp(a->cause, b->cause);
}

static struct cause_tally *tally_of_cause(cause_list *causes, const char *cause) {
  size_t at = causes->count;
  while (at && strcmp(causes->items[at - 1].cause, cause)) at--;
  if (!at) LIST_ADD(causes, (struct cause_tally){.cause = cause});
  return &causes->items[(at ? at : causes->count) - 1];
}

cause_list tally_causes(const struct coverage *coverage) {
  cause_list causes = {0};
  EACH(item, &coverage->items) {
    const char *counted = NULL;
    for (int side = 0; side < SIDES; side++) {
      struct result result = item_counted(coverage_items(coverage), item, side);
      if (result.state != STATE_UNMEASURED || (counted && !strcmp(result.cause, counted))) continue;
      tally_of_cause(&causes, result.cause)->count[item->kind]++;
      counted = result.cause;
    }
  }
  EACH(array, &coverage->arrays) {
    uint64_t count = probes_tally(array).unmeasured;
    if (count) tally_of_cause(&causes, array->cause)->count[ITEM_PROBE] += count;
  }
  EACH(kernel, &coverage->kernels)
    if (kernel->result.cause) tally_of_cause(&causes, kernel->result.cause)->count[ITEM_KERNEL]++;
  LIST_SORT(&causes, by_frequency);
  return causes;
}

struct percent_text tally_percent(struct tally tally) {
  struct percent_text percent = {"n/a"};
  uint64_t measured = tally_measured(tally);
  if (!measured) return percent;
  unsigned hundredths = (unsigned)((tally.covered * 10000 + measured / 2) / measured);
  if (hundredths == 10000 && tally.missed) hundredths--;
  if (hundredths == 0 && tally.covered) hundredths++;
  snprintf(percent.text, sizeof percent.text, "%u.%02u%%", hundredths / 100, hundredths % 100);
  return percent;
}

static int by_path(const void *path, const void *file) {
  return strcmp(path, ((const struct covered_file *)file)->path);
}

struct items coverage_items(const struct coverage *coverage) {
  return (struct items){coverage->items.items, coverage->items.items + coverage->items.count};
}

const struct covered_file *coverage_file(const struct coverage *coverage, const char *path) {
  if (!coverage->files.count) return NULL;
  return bsearch(path, coverage->files.items, coverage->files.count, sizeof *coverage->files.items, by_path);
}

uint64_t count_doubted(struct items items, enum item_kind kind) {
  uint64_t count = 0;
  FOR_ITEMS(item, items)
    count += item->kind == kind && result_is_doubted(item_counted(items, item, SIDE_EITHER));
  return count;
}

const struct problem *coverage_incomplete(const struct coverage *coverage) {
  EACH(problem, &coverage->problems)
    if (problem->incomplete) return problem;
  return NULL;
}

const char *state_name(enum state state) {
  static const char *const names[] = {"covered", "missed", "unmeasured", "absent"};
  return names[state];
}

const char *side_view_name(int side) {
  return side == SIDE_EITHER ? "both" : side_name(side);
}

const char *kind_name(enum item_kind kind, uint64_t count) {
  static const char *const names[][2] = {
      {"line", "lines"},           {"function", "functions"},           {"branch", "branches"},
      {"condition", "conditions"}, {"MC/DC operand", "MC/DC operands"}, {"kernel", "kernels"},
      {"probe", "probes"}};
  return names[kind][count != 1];
}

const char *kind_key(enum item_kind kind, uint64_t count) {
  return kind == ITEM_MCDC ? "mcdc" : kind_name(kind, count);
}

const char *kind_heading(enum item_kind kind) {
  return kind == ITEM_MCDC ? "MC/DC" : kind_name(kind, 0);
}

enum level kind_level(enum item_kind kind) {
  static const enum level levels[ITEM_KINDS] = {
      [ITEM_BRANCH] = LEVEL_BRANCH, [ITEM_CONDITION] = LEVEL_CONDITION, [ITEM_MCDC] = LEVEL_MCDC};
  return levels[kind];
}
