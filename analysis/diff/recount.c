#include "analysis/diff/recount.h"

#include "common/scoped.h"
#include "model/totals.h"

static struct items file_items(const struct coverage *coverage, const struct item *item) {
  return coverage->files.items[item->file].items;
}

static size_t count_on_its_line(const struct coverage *coverage, const struct item *item,
                                enum item_kind kind) {
  size_t count = 0;
  struct items on_line = items_on_line(file_items(coverage, item), item->line);
  FOR_ITEMS(each, on_line) count += each->kind == kind;
  return count;
}

/* Items are paired by their place on a line, which says little once others have come or gone there. A line
 * that has gained or lost a function, as from a macro's arguments, stands for other code. */
static bool is_same_code(const struct diff *diff, const struct change *change) {
  const struct item *item = change->item, *old = change->base_item;
  if (item->kind == ITEM_FUNCTION && function_is_lambda(item) && item->line != old->line) return false;
  enum item_kind kind = item->kind == ITEM_LINE ? ITEM_FUNCTION : item->kind;
  return count_on_its_line(diff->new, item, kind) == count_on_its_line(diff->base, old, kind);
}

static const struct item *innermost_function(const struct coverage *coverage, const struct item *item) {
  struct items all = file_items(coverage, item);
  for (const struct item *each = items_on_line(all, item->line).end; each-- != all.begin;)
    if (function_holds_line(each, item->line)) return each;
  return NULL;
}

/* For each function of the new run and each side, whether it has lost an outcome. */
static bool *find_other_paths(const struct diff *diff) {
  bool *goes_another_way = must_calloc(diff->new->items.count *SIDES, sizeof *goes_another_way);
  EACH(change, &diff->changes) {
    if (change->kind != CHANGE_MISSED || !item_is_outcome(change->item)) continue;
    const struct item *function = innermost_function(diff->new, change->item);
    if (function) goes_another_way[(function - diff->new->items.items) * SIDES + change->side] = true;
  }
  return goes_another_way;
}

/* If its function is entered and decides as before, the other rules only inferred that the line ran. */
static bool was_inferred(const struct diff *diff, const struct change *change, const bool *goes_another_way) {
  if (diff->base->lowest_level == LEVEL_LINE || diff->new->lowest_level == LEVEL_LINE) return false;
  const struct item *function = innermost_function(diff->new, change->item);
  return function && function->on[change->side].state == STATE_COVERED &&
         !goes_another_way[(function - diff->new->items.items) * SIDES + change->side];
}

/* A line that starts to count right after it may have been part of it. */
static bool was_split(const struct diff *diff, const struct change *change) {
  const struct item *next = change->item + 1, *end = file_items(diff->new, change->item).end;
  while (next != end && next->kind != ITEM_LINE) next++;
  return next != end && item_state(next, change->side) == STATE_COVERED &&
         !items_find_line(file_items(diff->base, change->base_item),
                          change->base_item->line + next->line - change->item->line);
}

static bool is_recounted(const struct diff *diff, const struct change *change, const bool *goes_another_way) {
  const struct covered_file *after = coverage_file(diff->new, change->path);
  if (change->item->kind == ITEM_PROBE || !after) return false;
  if (change->kind == CHANGE_NEW_MISSED) {
    const struct covered_file *before = coverage_file(diff->base, change->path);
    return before && before->hash == after->hash;
  }
  if (change->kind == CHANGE_UNMEASURED) return after->was_measured[change->side];
  return !is_same_code(diff, change) ||
         (change->kind == CHANGE_MISSED && change->item->kind == ITEM_LINE &&
          (was_split(diff, change) || was_inferred(diff, change, goes_another_way)));
}

void drop_recounted_changes(struct diff *diff) {
  if (!diff->base->rules || !diff->new->rules || diff->base->rules == diff->new->rules) return;
  SCOPED_FREE bool *goes_another_way = find_other_paths(diff);
  size_t kept = 0;
  EACH(change, &diff->changes) {
    if (is_recounted(diff, change, goes_another_way))
      diff->left_out[change->item->kind]++;
    else
      diff->changes.items[kept++] = *change;
  }
  diff->changes.count = kept;
}
