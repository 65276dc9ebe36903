#include "analysis/patch/apply.h"

#include <string.h>

#include "common/scoped.h"

bool patch_apply(const struct patch_file *file, enum patch_side from, struct span text,
                 struct buffer *other) {
  SCOPED(lines_free) struct lines lines = lines_split_like_diff(text.bytes, text.size);
  if (!patch_fits(file, from, &lines)) return false;
  const char *line_end = lines.count > 1 && *span_end(lines.items[0]) == '\r' ? "\r\n" : "\n";
  const char *copied = text.bytes;
  EACH(line, &file->lines) {
    if (line->mark == ' ') continue;
    uint32_t number = line->number[from], next = number + patch_line_is_on(line, from);
    const char *start = number && number <= lines.count ? lines_at(&lines, number).bytes : span_end(text);
    if (start < copied) return false;
    buffer_add(other, copied, (size_t)(start - copied));
    copied = next && next <= lines.count ? lines_at(&lines, next).bytes : span_end(text);
    if (next != number) continue;
    if (start == span_end(text) && other->size && other->data[other->size - 1] != '\n')
      buffer_add_text(other, line_end);
    struct span added = line->text;
    if (added.size && span_end(added)[-1] == '\r') added.size--;
    buffer_add(other, added.bytes, added.size);
    buffer_add_text(other, line_end);
  }
  buffer_add(other, copied, (size_t)(span_end(text) - copied));
  must_text(other);
  return true;
}
