#include "analysis/diff/lost_probes.h"

#include <string.h>

#include "analysis/diff/line_map.h"

uint32_t line_in_new_version(const struct file_versions *versions, uint32_t line) {
  if (!versions->lines) return line;
  return line <= versions->old_code.count ? versions->lines[line] : 0;
}

static const struct item *outermost_function(struct items items, uint32_t line) {
  FOR_ITEMS(item, items) {
    if (item->line > line) break;
    if (function_holds_line(item, line)) return item;
  }
  return NULL;
}

static bool leads_into_next_line(struct span code) {
  return code.size && code.bytes[0] != '#' && !strchr(";{}:", code.bytes[code.size - 1]);
}

/* A hash of the first lines of the functions around a line, with any specifiers above them. */
static uint64_t heads_around(struct items items, const struct lines *code, uint32_t line) {
  uint64_t key = 0;
  FOR_ITEMS(item, items) {
    if (item->line > line) break;
    if (!function_holds_line(item, line)) continue;
    uint32_t at = item->line;
    do key += line_key(lines_at(code, at));
    while (leads_into_next_line(span_trim(lines_at(code, --at))));
  }
  return key;
}

static bool stays_in_function(const struct file_versions *versions, uint32_t old_line, uint32_t line) {
  const struct item *function = outermost_function(versions->before, old_line);
  if (!function || outermost_function(versions->after, line)) return true;
  uint32_t first = line_in_new_version(versions, function->line),
           last = line_in_new_version(versions, function->last_line);
  return first && first <= line && (!last || line <= last) && !outermost_function(versions->after, first);
}

/* The same text may now go on with another statement, lie outside functions, or be meant for one side. */
static bool statement_lost_probe(const struct file_versions *versions, uint32_t old_line, int side) {
  uint32_t line = line_in_new_version(versions, old_line);
  if (!line) return false;
  const struct item *now = items_find_line(versions->after, line);
  if (!now) return !items_statement_at(versions->after, line) && stays_in_function(versions, old_line, line);
  return now->on[side].state == STATE_ABSENT &&
         heads_around(versions->before, &versions->old_code, old_line) ==
             heads_around(versions->after, &versions->new_code, line);
}

/* A function's first line goes by its body, since it stops counting when the body is emptied. */
static bool line_lost_probe(const struct file_versions *versions, uint32_t line, int side) {
  uint32_t last = line;
  struct items on_line = items_on_line(versions->before, line);
  FOR_ITEMS(item, on_line)
    if (item->kind == ITEM_FUNCTION && item->last_line > last) last = item->last_line;
  if (!statement_lost_probe(versions, line, side)) return false;
  for (const struct item *item = on_line.end; item != versions->before.end && item->line <= last; item++)
    if (item->kind == ITEM_LINE && item->on[side].state != STATE_ABSENT &&
        statement_lost_probe(versions, item->line, side))
      return true;
  return last == line;
}

/* As when the file was built at a lower level. */
static bool kind_lost_probes(const struct file_versions *versions, const struct item *old, int side) {
  struct tally tally = versions->totals_after.of[old->kind][side];
  const struct item *line = items_find_line(versions->after, line_in_new_version(versions, old->line));
  return line && line->on[side].state != STATE_ABSENT && !tally_measured(tally) && !tally.unmeasured;
}

/* A macro on the line may have changed. The level would have given the decision probes, had it been there. */
static bool decision_is_gone(const struct file_versions *versions, const struct item *old, int side) {
  if (versions->lowest_level < kind_level(old->kind)) return false;
  uint32_t line = line_in_new_version(versions, old->line);
  const struct item *statement = items_statement_at(versions->after, line);
  return statement && statement->on[side].state != STATE_ABSENT;
}

bool has_lost_probe(const struct file_versions *versions, const struct item *old, int side) {
  if (item_is_outcome(old) && decision_is_gone(versions, old, side)) return false;
  if (!versions->lines) return true;
  if (!item_is_outcome(old)) return line_lost_probe(versions, old->line, side);
  if (!line_in_new_version(versions, old->line)) return false;
  const struct item *statement = items_statement_at(versions->before, old->line);
  return line_lost_probe(versions, statement ? statement->line : old->line, side) ||
         kind_lost_probes(versions, old, side);
}
