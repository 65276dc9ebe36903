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
bool span_equal(struct span a, struct span b);
bool span_is(struct span span, const char *text);
bool span_holds(struct span span, const char *text);
bool span_starts_with(struct span span, const char *prefix);
struct span span_after(struct span span, size_t skipped);
