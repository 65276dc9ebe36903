#include "instrument/sources/written_lines.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/hash.h"
#include "common/scoped.h"
#include "common/system/file.h"
#include "common/system/subprocess.h"
#include "instrument/base/dry_run.h"
#include "instrument/base/workspace.h"
#include "instrument/macros/joined_lines.h"
#include "instrument/sources/raw_strings.h"

#define SOURCE_OPTION "--orig_src_path_name"

/* A run of a stage's preprocessor that keeps the definitions of macros. */
struct macro_job {
  char *path, *partial; /* NULL if there is no such stage */
  struct running shell;
};

/* The dry run has other names for temporary files, and only cicc has an -arch. NULL stands for any. */
static bool is_stage(const struct command_line *step, const char *source, const char *arch) {
  const char *own = command_value(step, "-arch");
  return !strcmp(command_value(step, SOURCE_OPTION), source) && (arch ? !strcmp(own, arch) : *own);
}

/* NULL if there is none. */
static char *find_preprocessor(const char *source, const char *arch) {
  SCOPED(buffer_free) struct buffer text = {0};
  workspace_read(STEPS_FILE, &text);
  SCOPED(dry_steps_free) struct dry_steps steps = dry_run_split(buffer_text(&text));
  EACH(step, &steps.list) {
    size_t input = command_find_ending(step, ".ii");
    if (input && is_stage(step, source, arch))
      return dry_run_writer(buffer_text(&text), step->words.items[input]);
  }
  return NULL;
}

/* Unless an earlier stage has done it. */
static struct macro_job start_job(const char *source, const char *arch) {
  SCOPED_FREE char *preprocessor = find_preprocessor(source, arch);
  if (!preprocessor) return (struct macro_job){0};
  struct macro_job job = {.path = workspace_path("%016" PRIx64 ".macros.ii", hash_text(preprocessor))};
  if (!access(job.path, R_OK)) return job;
  job.partial = must_printf("%s.%d", job.path, getpid());
  SCOPED_FREE char *script = must_printf("exec %s -dD -o \"$0\"", preprocessor);
  char *const shell[] = {"/bin/sh", "-c", script, job.partial, NULL};
  job.shell = subprocess_start((struct subprocess){shell, .input = "/dev/null", .captures = true});
  return job;
}

/* Gives the path, which the caller frees. After a failure no file is there. */
static char *finish_job(struct macro_job *job) {
  if (!job->partial) return job->path;
  SCOPED(outcome_free) struct outcome outcome = subprocess_finish(&job->shell);
  if (outcome_is_good(&outcome)) rename(job->partial, job->path);
  free(job->partial);
  return job->path;
}

/* A source that is a pipe cannot be read twice. What the host needs, the device will, so they run together.
 */
static bool preprocess_with_macros(const struct command_line *stage, struct buffer *text) {
  const char *source = command_value(stage, SOURCE_OPTION), *arch = command_value(stage, "-arch");
  if (!file_is_regular(source)) return false;
  struct macro_job own = start_job(source, arch),
                   next = *arch ? (struct macro_job){0} : start_job(source, NULL);
  SCOPED_FREE char *path = finish_job(&own);
  free(finish_job(&next));
  struct error ignored;
  bool is_read = path && file_read(path, text, &ignored);
  if (is_read) unlink(path);
  return is_read;
}

void find_written_lines(const struct command_line *stage, const struct sources *sources,
                        struct tokens *tokens) {
  SCOPED_FREE struct span *texts = must_calloc(tokens->files.count, sizeof *texts);
  for (size_t i = 0; i < tokens->files.count; i++) {
    const struct buffer *text = sources->is_wanted[i] ? &sources->files.items[sources->index[i]].text : NULL;
    texts[i] = text ? (struct span){buffer_text(text), text->size} : (struct span){"", 0};
  }
  SCOPED(joined_lines_free) struct joined_lines lines = joined_lines_find(tokens, texts);
  SCOPED(buffer_free) struct buffer text = {0};
  SCOPED(tokens_free) struct tokens with_macros = {0};
  struct error ignored;
  if (!stage)
    joined_lines_part(&lines, tokens, tokens);
  else if (lines.list.count && preprocess_with_macros(stage, &text) &&
           tokens_read(buffer_text(&text), text.size, &with_macros, &ignored))
    joined_lines_part(&lines, &with_macros, tokens);
}
