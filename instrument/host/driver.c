#include "instrument/host/driver.h"

#include <string.h>

#include "common/scoped.h"
#include "instrument/base/receipt.h"
#include "instrument/base/workspace.h"
#include "instrument/host/compile.h"
#include "instrument/unit/fallback.h"

/* The link, with our objects in the places of their sources; or else the other files of a command with -c. */
static struct outcome run_the_rest(const struct arguments *arguments, const struct job *jobs) {
  struct command_line command = {0};
  command_add(&command, arguments->compiler);
  if (jobs->is_clang) command_add(&command, "-Qunused-arguments");
  const struct job *job = jobs;
  const char *language = "none"; /* after a needless -x, g++ would leave its library out */
  EACH(argument, &arguments->list) {
    bool is_object = argument->role == ROLE_SOURCE && jobs->is_for_link;
    const char *wanted = is_object ? "none" : argument->role == ROLE_INPUT ? argument->forced : language;
    if (strcmp(wanted, language) != 0) {
      command_add(&command, "-x");
      command_add(&command, language = wanted);
    }
    if (is_object) command_add(&command, job++->output);
    if (argument->role != ROLE_SOURCE && argument->role != ROLE_LANGUAGE) argument_add_to(argument, &command);
  }
  return job_run(&command);
}

/* As the compiler does, it goes on after a source that fails. */
static struct outcome build(const struct arguments *arguments, const char *refusal, bool *has_linked) {
  LIST(struct job) jobs = {0};
  struct outcome outcome = {0};
  EACH(source, &arguments->list) {
    if (source->role != ROLE_SOURCE || outcome_is_interrupted(&outcome)) continue;
    LIST_ADD(&jobs, job_start(arguments, source, jobs.count));
    int status = compile_with_probes(&jobs.items[jobs.count - 1], refusal);
    if (status) outcome.status = status;
  }
  bool links = !arguments_find(arguments, ROLE_LAST_STEP);
  *has_linked = links && outcome_is_good(&outcome);
  if (jobs.count && (*has_linked || (!links && arguments->file_count > arguments->source_count))) {
    int status = outcome.status;
    outcome = run_the_rest(arguments, jobs.items);
    if (status) outcome.status = status;
  }
  EACH(job, &jobs) job_free(job);
  free(jobs.items);
  return outcome;
}

/* A probe can keep a dead call of a function that is defined nowhere. */
static int build_or_fall_back(char *const *command, const struct arguments *arguments, const char *refusal) {
  bool has_linked = false;
  SCOPED(outcome_free) struct outcome outcome = build(arguments, refusal, &has_linked);
  if (has_linked && !outcome_is_good(&outcome) && !outcome_is_interrupted(&outcome)) {
    fallback_explain(&outcome);
    buffer_truncate(receipt_own(), 0);
    outcome_free(&outcome);
    outcome = subprocess_run((struct subprocess){command, .captures = true});
    if (outcome_is_good(&outcome) && !refusal)
      return build_or_fall_back(command, arguments, "the program did not link with its probes");
    if (outcome_is_good(&outcome)) complain("warning: " WITHOUT_PROBES "the link failed with them");
  }
  outcome_show(&outcome);
  return outcome.status;
}

int host_compiler_main(char *const *command, const char *refusal) {
  SCOPED(arguments_free) struct arguments arguments = {0};
  struct error error;
  if (!arguments_read(command, &arguments)) return subprocess_become(command);
  if (!workspace_create(&error)) {
    complain("warning: " WITHOUT_PROBES "%s", error.message);
    return status_to_end_with(subprocess_run((struct subprocess){.command = command}).status);
  }
  int status = build_or_fall_back(command, &arguments, refusal);
  workspace_remove();
  return status_to_end_with(status);
}
