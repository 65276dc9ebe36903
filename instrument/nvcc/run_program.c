#include "instrument/nvcc/run_program.h"

#include <string.h>

#include "common/scoped.h"
#include "instrument/base/dry_run.h"
#include "instrument/base/environment.h"
#include "instrument/base/workspace.h"

#define STEP_FILE "run"

/* nvcc hands the arguments to a shell, which starts nothing if its input cannot be opened. */
void run_program_prevent(struct command_line *nvcc) {
  command_add(nvcc, "--run-args=2>/dev/null,</dev/null/none,||true");
}

/* Options from a script or a variable may come between: with "-x cu" it would compile the shell. */
static bool only_runs_file(char *const *nvcc, char *const *environment, const char *file) {
  SCOPED(command_free) struct command_line dry = command_copy(nvcc);
  command_add(&dry, "--dryrun");
  SCOPED(outcome_free)
  struct outcome listed = subprocess_run((struct subprocess){dry.words.items, environment, .captures = true});
  SCOPED_FREE char *expected = must_printf("/bin/sh %s ", file);
  return !strncmp(dry_run_last_step(buffer_text(&listed.errors)), expected, strlen(expected));
}

/* If it can, nvcc itself runs the step, since it may be a script that sets more than a dry run shows. */
int run_program(struct subprocess nvcc, const char *steps) {
  SCOPED_FREE char *step = must_strdup(dry_run_last_step(steps)), *file = workspace_path(STEP_FILE);
  char *const through_nvcc[] = {nvcc.command[0], "-run", "/bin/sh", "--run-args", file, NULL};
  if (workspace_append(STEP_FILE, step, strlen(step)) && only_runs_file(through_nvcc, nvcc.environment, file))
    return subprocess_run((struct subprocess){through_nvcc, .environment = nvcc.environment}).status;
  SCOPED(environment_free) struct environment environment = environment_copy(nvcc.environment);
  dry_run_export(steps, &environment);
  char *const shell[] = {"/bin/sh", "-c", step, NULL};
  return subprocess_run((struct subprocess){shell, .environment = environment_entries(&environment)}).status;
}
