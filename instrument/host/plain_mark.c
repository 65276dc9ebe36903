/* The source took no text of ours, so the notes are compiled on their own and linked into its object. */
#include "instrument/host/plain_mark.h"

#include <string.h>

#include "common/scoped.h"
#include "common/system/file.h"
#include "instrument/base/workspace.h"
#include "instrument/unit/attach.h"
#include "instrument/unit/plain_notes.h"

/* The others may be why the source took none. */
static bool chooses_target(const char *option) {
  static const char *const starts[] = {"-m",        "-B",       "-target", "--target",
                                       "--sysroot", "-fuse-ld", "-flto",   "-fno-lto"};
  for (size_t i = 0; i < LENGTH(starts); i++)
    if (!strncmp(option, starts[i], strlen(starts[i]))) return true;
  return false;
}

void plain_mark_add(const struct job *job, const char *reason) {
  SCOPED(buffer_free) struct buffer notes = {0}, text = {0}, object = {0};
  plain_notes_add(job->source->value, "", reason, &notes);
  attach_add(&text, "included", &notes);
  SCOPED_FREE char *mark = workspace_path("mark.c"), *marked = workspace_path("marked.o");
  struct error ignored;
  if (!notes.size || arguments_find_start(job->arguments, "-S") ||
      arguments_find_start(job->arguments, "-emit-llvm") || !file_is_regular(job->output) ||
      !file_write(mark, must_text(&text), text.size, &ignored))
    return;
  struct command_line command = {0};
  command_add(&command, job->arguments->compiler);
  EACH(argument, &job->arguments->list)
    if (argument->role == ROLE_OTHER && chooses_target(*argument->words)) argument_add_to(argument, &command);
  const char *const rest[] = {"-fPIC", "-nostdlib", "-r", "-o", marked, job->output, "-x", "c", mark};
  for (size_t i = 0; i < LENGTH(rest); i++) command_add(&command, rest[i]);
  SCOPED(outcome_free) struct outcome outcome = job_run(&command);
  if (outcome_is_good(&outcome) && file_read(marked, &object, &ignored))
    file_write(job->output, object.data, object.size, &ignored);
}
