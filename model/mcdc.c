#include "model/mcdc.h"

#include <string.h>

#include "model/totals.h"

struct items mcdc_decision(struct items around, const struct item *item) {
  size_t count = strlen(item->text) * 2, place = (size_t)(item - around.begin);
  if (item->kind != ITEM_MCDC || item->outcome >= count || item->outcome > place) return (struct items){0};
  struct item *first = around.begin + (place - item->outcome);
  bool is_whole = count <= (size_t)(around.end - first) && first->decision == item->decision &&
                  first[count - 1].decision == item->decision && first[count - 1].outcome == count - 1;
  return is_whole ? (struct items){first, first + count} : (struct items){0};
}

bool mcdc_next_decision(struct items *rest, struct items *decision) {
  for (; rest->begin != rest->end; rest->begin++) {
    *decision = mcdc_decision(*rest, rest->begin);
    if (!items_are_present(*decision)) continue;
    rest->begin = decision->end;
    return true;
  }
  return false;
}

struct result mcdc_operand_result(const struct item *item, int side) {
  struct result yes = item_result(item, side), no = item_result(item + 1, side);
  if (yes.state != no.state) return no.state == STATE_MISSED || yes.state == STATE_COVERED ? no : yes;
  yes.no_code &= no.no_code;
  yes.is_doubted |= no.is_doubted;
  return yes;
}
