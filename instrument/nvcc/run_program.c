#include "instrument/nvcc/run_program.h"

#include <stdio.h>

#include "common/scoped.h"
#include "common/system/file.h"
#include "instrument/base/dry_run.h"
#include "instrument/base/environment.h"

/* A script may have taken its place in the toolkit. */
static bool is_nvcc_itself(const char *program, const struct environment *environment) {
  SCOPED_FREE char *real = must_printf("%s/nvcc", environment_get(environment, "_HERE_"));
  FILE *file = file_is_same(program, real) ? fopen(real, "re") : NULL;
  bool is_binary = file && fgetc(file) == '\177';
  if (file) fclose(file);
  return is_binary;
}

/* Only a script knows what else it sets up for the program. So it builds again, in silence and to no file,
 * and then runs what it finds. */
static int run_through_script(struct subprocess nvcc) {
  SCOPED(command_free) struct command_line command = command_copy(nvcc.command);
  command_add(&command, "-w");
  command_add(&command, "-Xlinker=-o,/dev/null");
  nvcc.command = command.words.items;
  return subprocess_run(nvcc).status;
}

int run_program(struct subprocess nvcc, const char *steps) {
  SCOPED(environment_free) struct environment environment = environment_copy(nvcc.environment);
  dry_run_export(steps, &environment);
  if (!is_nvcc_itself(nvcc.command[0], &environment)) return run_through_script(nvcc);
  char *const shell[] = {"/bin/sh", "-c", (char *)dry_run_last_step(steps), NULL};
  return subprocess_run((struct subprocess){shell, .environment = environment_entries(&environment)}).status;
}
