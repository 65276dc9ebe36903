/* Statements and kernels lie within any text, and a comment in front only moves them. */
#include <string.h>

#include "analysis/source/python.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *lower = must_calloc(size + 4, 1);
  memcpy(stpcpy(lower, "#\n\n"), data, size);
  body_list bodies = python_find_kernels(lower + 2, size + 1), moved = python_find_kernels(lower, size + 3);
  REQUIRE(bodies.count == moved.count);
  for (size_t i = 0; i < bodies.count; i++) {
    const struct body *body = &bodies.items[i];
    REQUIRE(body->line && body->line <= body->last_line && body->start < body->end && body->end <= size + 1);
    REQUIRE(body->hash == moved.items[i].hash && body->line + 1 == moved.items[i].line);
  }
  struct python_outline outline = python_outline((struct span){lower + 3, size});
  for (size_t i = 0; i < outline.statements.count; i++)
    REQUIRE(i < outline.statements.items[i].end &&
            outline.statements.items[i].end <= outline.statements.count);
  python_outline_free(&outline);
  free(bodies.items);
  free(moved.items);
  free(lower);
  return 0;
}
