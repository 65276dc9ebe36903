#include "report/base/describe.h"

#include <inttypes.h>

#include "common/scoped.h"
#include "model/mcdc.h"

char *describe_run(const struct run *run) {
  SCOPED(buffer_free) struct buffer more = {0};
  if (*run->commit) buffer_printf(&more, ", commit %.10s", run->commit);
  if (*run->branch) buffer_printf(&more, " on %s", run->branch);
  if (run->dirty) buffer_add_text(&more, ", with uncommitted changes");
  EACH(label, &run->labels) buffer_printf(&more, ", %s=%s", label->key, label->value);
  return must_printf("%s (id %" PRId64 "%s)", run->name, run->id, must_text(&more));
}

char *describe_counts(const uint64_t counts[ITEM_KINDS]) {
  struct buffer text = {0};
  int left = 0;
  for (int kind = 0; kind < ITEM_KINDS; kind++) left += counts[kind] != 0;
  for (int kind = 0; kind < ITEM_KINDS; kind++) {
    if (!counts[kind]) continue;
    if (text.size) buffer_add_text(&text, --left > 1 ? ", " : " and ");
    buffer_printf(&text, "%" PRIu64 " %s", counts[kind], kind_name(kind, counts[kind]));
  }
  return left ? must(text.data) : must_strdup("nothing");
}

char *describe_tally(struct tally tally) {
  if (!tally_measured(tally)) return must_printf("%7s", tally.unmeasured ? "unmeasured" : "-");
  return must_printf("%7s (%" PRIu64 "/%" PRIu64 ")", tally_percent(tally).text, tally.covered,
                     tally_measured(tally));
}

static bool shares_line_with_another_decision(const struct item *item, struct items all) {
  struct items neighbours = items_on_line(all, item->line);
  FOR_ITEMS(other, neighbours)
    if (other->kind == item->kind && other->position != item->position) return true;
  return item->position;
}

static char *describe_mcdc_value(const struct item *item, struct items all) {
  const char *value = mcdc_value(item) ? "true" : "false";
  if (!shares_line_with_another_decision(item, all))
    return must_printf("MC/DC \"%s\" of operand %u", value, mcdc_operand(item) + 1);
  return must_printf("MC/DC \"%s\" of operand %u of decision %u", value, mcdc_operand(item) + 1,
                     item->number + 1);
}

char *describe_item(const struct item *item, struct items all) {
  if (item->kind == ITEM_MCDC) return describe_mcdc_value(item, all);
  const char *kind = kind_name(item->kind, 1);
  if (item->kind == ITEM_KERNEL) return must_printf("%s %s", kind, short_name(item->text).text);
  if (!item_is_outcome(item)) return must_printf("%s%s%s", kind, *item->text ? " " : "", item->text);
  if (!shares_line_with_another_decision(item, all)) return must_printf("%s \"%s\"", kind, item->text);
  return must_printf("%s \"%s\" of %s %u", kind, item->text,
                     item->kind == ITEM_BRANCH ? "decision" : "operand", item->position + 1);
}

void ranges_extend(struct ranges *ranges, uint32_t number) {
  if (!ranges->open) ranges->first = number;
  ranges->last = number;
  ranges->open = true;
}

bool ranges_break(struct ranges *ranges) {
  bool is_shown = ranges->open && list_cut_shows_next(&ranges->cut);
  ranges->open = false;
  if (!is_shown) return false;
  buffer_printf(ranges->out, "%s%u", ranges->cut.count > 1 ? ", " : "", ranges->first);
  if (ranges->last != ranges->first) buffer_printf(ranges->out, "-%u", ranges->last);
  return true;
}

void ranges_end(struct ranges *ranges) {
  ranges_break(ranges);
  size_t hidden = list_cut_hidden(&ranges->cut);
  if (hidden) buffer_printf(ranges->out, " and %zu more (--all)", hidden);
}
