#include <stdlib.h>
#include <string.h>

#include "instrument/base/workspace.h"
#include "instrument/stages/host_object.h"
#include "instrument/stages/stages.h"
#include "instrument/unit/host_spelling.h"

static unsigned gcc_version(const struct command_line *cudafe) {
  static const char flag[] = "--gnu_version=";
  if (command_find(cudafe, "--clang")) return 0;
  for (char **word = cudafe->words.items; *word; word++)
    if (!strncmp(*word, flag, strlen(flag)))
      return (unsigned)(strtoul(*word + strlen(flag), NULL, 10) / 10000);
  return 0;
}

/* False, and no bytes, if there is nothing to report. */
static bool write_notes(const struct unit *unit, struct buffer *notes) {
  uint64_t id = 0;
  buffer_truncate(notes, 0);
  bool has_notes = unit_write_notes(unit, "", NULL, notes, &id);
  if (!has_notes) buffer_truncate(notes, 0);
  return has_notes;
}

int stage_cudafe(const struct command_line *cudafe) {
  struct unit unit;
  struct buffer notes = {0};
  bool is_wanted = unit_read(cudafe, SIDE_HOST, &unit);
  unit.options.unoptimised = !getenv(HOST_OPTIMISED_VARIABLE);
  unit.options.gcc = gcc_version(cudafe);
  struct host_target target = {
      getenv(X86_STATEMENT_VARIABLE) && (unit.options.gcc >= 9 || command_find(cudafe, "--clang")),
      getenv(HOST_SANITISED_VARIABLE)};
  const char *spelling = host_spelling_choose(&unit, target);
  if (is_wanted) {
    unit_scan(&unit);
    if (!write_notes(&unit, &notes)) scan_free(&unit.scan);
  }
  struct outcome outcome = unit_compile(&unit, cudafe, spelling);
  if (notes.size) write_notes(&unit, &notes); /* it may have been scanned again */
  outcome_show(&outcome);
  int status = status_to_end_with(outcome.status);
  if (!status && !(host_object_add_notes(cudafe, "", &notes) && host_object_plant(cudafe)))
    status = EXIT_FAILURE;
  outcome_free(&outcome);
  buffer_free(&notes);
  unit_free(&unit);
  return status;
}
