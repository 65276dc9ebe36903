#include "common/span.h"

#include <ctype.h>
#include <string.h>

struct span span_trim(struct span span) {
  while (span.size && isspace((unsigned char)span.bytes[0])) span = span_after(span, 1);
  while (span.size && isspace((unsigned char)span.bytes[span.size - 1])) span.size--;
  return span;
}

struct span span_without_bom(struct span text) {
  return span_after(text, span_starts_with(text, "\xEF\xBB\xBF") ? 3 : 0);
}

bool span_equal(struct span a, struct span b) {
  return a.size == b.size && (!a.size || !memcmp(a.bytes, b.bytes, a.size));
}

bool span_is(struct span span, const char *text) {
  return span_equal(span, (struct span){text, strlen(text)});
}

bool span_holds(struct span span, const char *text) {
  return span.size && memmem(span.bytes, span.size, text, strlen(text));
}

bool span_starts_with(struct span span, const char *prefix) {
  size_t size = strlen(prefix);
  return span.size >= size && !memcmp(span.bytes, prefix, size);
}

struct span span_after(struct span span, size_t skipped) {
  if (skipped > span.size) skipped = span.size;
  return (struct span){span.bytes + skipped, span.size - skipped};
}
