#include "common/text/lines.h"

#include "common/must.h"

static struct lines split(const char *text, size_t size, bool cr_ends_line) {
  struct span rest = {text, size};
  rest = span_without_bom(rest);
  LIST(struct span) lines = {0};
  while (rest.size) {
    struct span line = {rest.bytes, 0};
    while (line.size < rest.size && line.bytes[line.size] != '\n' &&
           !(cr_ends_line && line.bytes[line.size] == '\r'))
      line.size++;
    rest = span_after(rest, line.size);
    rest = span_after(rest, span_starts_with(rest, "\r\n") ? 2 : 1);
    while (line.size && line.bytes[line.size - 1] == '\r') line.size--;
    LIST_ADD(&lines, line);
  }
  return (struct lines){lines.items, (uint32_t)lines.count};
}

struct lines lines_split(const char *text, size_t size) {
  return split(text, size, true);
}

struct lines lines_split_like_diff(const char *text, size_t size) {
  return split(text, size, false);
}

void lines_free(struct lines *lines) {
  free(lines->items);
  *lines = (struct lines){0};
}

struct span lines_at(const struct lines *lines, uint32_t line) {
  return line && line <= lines->count ? lines->items[line - 1] : (struct span){"", 0};
}

uint32_t lines_number_at(const struct lines *lines, const char *at) {
  uint32_t low = 1, high = lines->count;
  while (low < high) {
    uint32_t middle = low + (high - low + 1) / 2;
    if (lines_at(lines, middle).bytes <= at)
      low = middle;
    else
      high = middle - 1;
  }
  return low;
}
