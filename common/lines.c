#include "common/lines.h"

#include <stdlib.h>
#include <string.h>

#include "common/must.h"

struct source source_split(const char *text, size_t size) {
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
  return (struct source){lines.items, (uint32_t)lines.count};
}

void source_free(struct source *source) {
  free(source->lines);
  *source = (struct source){0};
}

struct span source_line(const struct source *source, uint32_t line) {
  return line && line <= source->count ? source->lines[line - 1] : (struct span){"", 0};
}
