#include "report/base/findings.h"

#include "report/base/describe.h"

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

const struct finding missed_lines = {"missed lines", ITEM_LINE, SIDE_EITHER, is_missed},
                     missed_branches = {"a branch was not taken", ITEM_BRANCH, SIDE_EITHER, is_missed};

const struct finding *const other_findings[] = {
    &(const struct finding){"ran only on the host", ITEM_LINE, SIDE_HOST, ran_only_on},
    &(const struct finding){"ran only on the device", ITEM_LINE, SIDE_DEVICE, ran_only_on},
    &missed_branches,
    &(const struct finding){"a condition was not taken", ITEM_CONDITION, SIDE_EITHER, is_missed},
    &(const struct finding){"no code was generated", ITEM_LINE, SIDE_EITHER, has_no_code},
    &(const struct finding){"unmeasured on the device", ITEM_LINE, SIDE_DEVICE, is_unmeasured},
    &(const struct finding){"unmeasured on the host", ITEM_LINE, SIDE_HOST, is_unmeasured},
    &(const struct finding){"a branch is unmeasured", ITEM_BRANCH, SIDE_EITHER, is_unmeasured},
    &(const struct finding){"a condition is unmeasured", ITEM_CONDITION, SIDE_EITHER, is_unmeasured},
    &(const struct finding){"MC/DC is unmeasured", ITEM_MCDC, SIDE_EITHER, is_unmeasured},
    NULL};

/* Outcomes on a missed line are no news. */
static bool holds_on_line(const struct finding *finding, struct items on_line) {
  const struct item *line = items_find_line(on_line, on_line.begin->line);
  if (finding->kind != ITEM_LINE && line && finding->holds(line, finding->side)) return false;
  FOR_ITEMS(item, on_line)
    if (item->kind == finding->kind && finding->holds(item, finding->side)) return true;
  return false;
}

/* A statement that narrowing left out ends a range too, since it may have run. */
bool finding_next(const struct finding *finding, struct items *rest, struct line_range *range) {
  bool is_open = false;
  while (rest->begin != rest->end) {
    struct items on_line = items_on_line(*rest, rest->begin->line);
    rest->begin = on_line.end;
    bool holds = holds_on_line(finding, on_line);
    if (holds)
      *range = (struct line_range){is_open ? range->first : on_line.begin->line, on_line.begin->line};
    is_open |= holds;
    if (is_open && (finding->kind != ITEM_LINE || (!holds && on_line.begin->kind == ITEM_LINE))) break;
  }
  return is_open;
}

char *finding_describe(const struct finding *finding, struct items items, struct detail detail) {
  struct buffer text = {0};
  struct ranges ranges = {.out = &text, .cut = {detail, .most = MOST_RANGES}};
  for (struct line_range range; finding_next(finding, &items, &range);) {
    ranges_extend(&ranges, range.first);
    ranges_extend(&ranges, range.last);
    ranges_break(&ranges);
  }
  ranges_end(&ranges);
  return text.size ? must(text.data) : must_strdup("");
}
