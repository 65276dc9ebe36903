/* Any file's name can be tried as a marker, and gives no run but the one of its hash. */
#include "store/shard/marker.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = copy_as_text(data, size);
  struct marker marker;
  if (marker_parse(text, &marker))
    REQUIRE(marker.state < JOB_STATES && (!*marker.run || marker_run_hash(marker.run) == marker.run_hash));
  free(text);
  return 0;
}
