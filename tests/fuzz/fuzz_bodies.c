/* The bodies of any text lie within it, and blank lines in front only move them. */
#include <string.h>

#include "analysis/source/bodies.h"
#include "analysis/source/outline.h"
#include "common/hash.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *lower = must_calloc(size + 2, 1);
  memcpy(stpcpy(lower, "\n"), data, size);
  body_list bodies = bodies_find(lower + 1, size, SIZE_MAX), moved = bodies_find(lower, size + 1, SIZE_MAX);
  REQUIRE(bodies.count == moved.count);
  for (size_t i = 0; i < bodies.count; i++) {
    const struct body *body = &bodies.items[i];
    REQUIRE(body->line && body->line <= body->last_line && body->last_line <= size);
    REQUIRE(body->hash == moved.items[i].hash);
  }
  struct span text = {lower + 1, size};
  uint64_t meaning = outline_meaning(text);
  bool is_taken_literally = meaning == hash_bytes(text.bytes, size); /* as with a trigraph */
  REQUIRE(meaning == outline_meaning((struct span){lower, size + 1}) || is_taken_literally ||
          span_holds(text, "__LINE__"));
  free(bodies.items);
  free(moved.items);
  free(lower);
  return 0;
}
