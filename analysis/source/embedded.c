#include "analysis/source/embedded.h"

#include "analysis/source/outline.h"
#include "common/scoped.h"

struct embedded_count embedded_count(const struct covered_file *file) {
  struct embedded_count count = {0};
  if (!file->text) return count;
  SCOPED(blanked_text_free)
  struct blanked_text with = outline_blank(file->text, file->text_size, BLANK_COMMENTS),
                      without = outline_blank(file->text, file->text_size, BLANK_COMMENTS_AND_LITERALS);
  FOR_ITEMS(item, file->items) {
    if (item->kind != ITEM_FUNCTION) continue;
    bool is_inside = item->on[SIDE_HOST].state == STATE_ABSENT &&
                     span_holds(lines_at(&with.code, item->last_line), "}") &&
                     !span_holds(lines_at(&without.code, item->last_line), "}");
    ++*(is_inside ? &count.inside : &count.outside);
  }
  return count;
}
