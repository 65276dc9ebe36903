/* The wrapper can read any messages, dry run and options. */
#include "instrument/diagnostics.h"
#include "instrument/dry_run.h"
#include "instrument/targets.h"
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
  struct command_line cicc = command_copy((char *[]){"cicc", "-arch", "compute_75", NULL});
  struct targets targets;
  targets_find(text, &cicc, &targets);
  REQUIRE(targets.list.count);
  targets_free(&targets);
  command_free(&cicc);
  buffer_free(&buffer);
  free(text);
  return 0;
}
