/* The wrapper can read any messages, dry run and options. */
#include "instrument/base/dry_run.h"
#include "instrument/base/receipt.h"
#include "instrument/front/compile.h"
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
  dry_run_runs_program(text);
  touch_text(dry_run_last_step(text));
  struct environment environment = {0};
  dry_run_export(text, &environment);
  environment_free(&environment);
  free(lto_remove_from_text(text, true));
  receipt_is_current((struct span){text, size});
  struct command_line command = command_copy((char *[]){"nvcc", NULL});
  for (char *rest = text; rest;) command_add(&command, strsep(&rest, " "));
  struct compile compile = compile_read(command.words.items);
  compile_free(&compile);
  command_free(&command);
  buffer_free(&buffer);
  free(text);
  return 0;
}
