#include "common/lines.h"

#include <stdlib.h>
#include <string.h>

#include "common/must.h"

struct lines lines_split(const char *text, size_t size) {
  struct span rest = {text, size};
  if (span_starts_with(rest, "\xEF\xBB\xBF")) rest = span_after(rest, 3);
  LIST(struct span) lines = {0};
  while (rest.size) {
    const char *end = memchr(rest.bytes, '\n', rest.size);
    struct span line = {rest.bytes, end ? (size_t)(end - rest.bytes) : rest.size};
    rest = span_after(rest, line.size + 1);
    while (line.size && line.bytes[line.size - 1] == '\r') line.size--;
    LIST_ADD(&lines, line);
  }
  return (struct lines){lines.items, (uint32_t)lines.count};
}

void lines_free(struct lines *lines) {
  free(lines->items);
  *lines = (struct lines){0};
}

struct span lines_at(const struct lines *lines, uint32_t line) {
  return line && line <= lines->count ? lines->items[line - 1] : (struct span){"", 0};
}
