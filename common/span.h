/* A piece of a text, which it does not own. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct span {
  const char *bytes;
  size_t size;
};

/* For "%.*s". */
#define SPAN(span) (int)(span).size, (span).bytes

struct span span_trim(struct span span);
struct span span_without_bom(struct span text);
bool span_equal(struct span a, struct span b);
bool span_is(struct span span, const char *text);
bool span_holds(struct span span, const char *text);
bool span_starts_with(struct span span, const char *prefix);
struct span span_after(struct span span, size_t skipped);

static inline struct span span_between(const char *start, const char *end) {
  return (struct span){start, (size_t)(end - start)};
}

static inline const char *span_end(struct span span) {
  return span.bytes + span.size;
}
