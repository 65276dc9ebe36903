/* The uses of lasting state lie within the text. */
#include "analysis/select/state_uses.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct state_source source = state_source_read("a.h", (const char *)data, size);
  struct map variables = {0};
  state_find_variables(&source, &variables);
  state_use_list uses = state_find_uses(&source, &variables);
  EACH(use, &uses) {
    REQUIRE(use->line && use->line <= size && use->name.size <= use->statement.size);
    touch(use->statement.bytes, use->statement.size);
  }
  free(uses.items);
  map_free(&variables);
  state_source_free(&source);
  return 0;
}
