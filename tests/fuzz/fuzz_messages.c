/* The wrapper can read any messages, dry run and options. */
#include "instrument/base/dry_run.h"
#include "instrument/nvcc/lto.h"
#include "instrument/unit/diagnostics.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = copy_as_text(data, size);
  struct buffer buffer = {0};
  buffer_add(&buffer, data, size);
  diagnostics_clean(&buffer);
  REQUIRE(buffer.size <= size);
  buffer_truncate(&buffer, 0);
  diagnostics_find_lines(text, true, &buffer);
  dry_run_read(text);
  free(lto_remove_from_text(text, true));
  buffer_free(&buffer);
  free(text);
  return 0;
}
