#include "report/base/describe.h"

#include <inttypes.h>

void describe_run(struct buffer *out, const struct run *run) {
  buffer_printf(out, "%s (id %" PRId64, run->name, run->id);
  if (*run->commit) buffer_printf(out, ", commit %.10s", run->commit);
  if (*run->branch) buffer_printf(out, " on %s", run->branch);
  if (run->dirty) buffer_add_text(out, ", with uncommitted changes");
  for (size_t i = 0; i < run->labels.count; i++)
    buffer_printf(out, ", %s=%s", run->labels.items[i].key, run->labels.items[i].value);
  buffer_add_text(out, ")");
}

void describe_counts(struct buffer *out, const uint64_t counts[ITEM_KINDS]) {
  int left = 0;
  for (int kind = 0; kind < ITEM_KINDS; kind++) left += counts[kind] != 0;
  if (!left) buffer_add_text(out, "nothing");
  for (int kind = 0; kind < ITEM_KINDS; kind++) {
    if (!counts[kind]) continue;
    left--;
    buffer_printf(out, "%" PRIu64 " %s%s", counts[kind], kind_name(kind, counts[kind]),
                  left > 1 ? ", "
                  : left   ? " and "
                           : "");
  }
}

static bool shares_line_with_another_decision(const struct item *item, struct items all) {
  struct items neighbours = items_on_line(all, item->line);
  FOR_ITEMS(other, neighbours) {
    if (other->kind == item->kind && other->position != item->position) return true;
  }
  return item->position;
}

void describe_item(struct buffer *out, const struct item *item, struct items all) {
  buffer_add_text(out, kind_name(item->kind, 1));
  if (!item_is_outcome(item)) {
    if (*item->text) buffer_printf(out, " %s", item->text);
    return;
  }
  buffer_printf(out, " \"%s\"", item->text);
  if (shares_line_with_another_decision(item, all))
    buffer_printf(out, " of %s %u", item->kind == ITEM_BRANCH ? "decision" : "operand", item->position + 1);
}

void ranges_extend(struct ranges *ranges, uint32_t number) {
  if (!ranges->open) ranges->first = number;
  ranges->last = number;
  ranges->open = true;
}

void ranges_break(struct ranges *ranges) {
  if (!ranges->open) return;
  buffer_printf(ranges->out, "%s%u", ranges->any ? ", " : "", ranges->first);
  if (ranges->last != ranges->first) buffer_printf(ranges->out, "-%u", ranges->last);
  ranges->open = false;
  ranges->any = true;
}
