#include "instrument/sources/written_lines.h"

#include <string.h>
#include <unistd.h>

#include "common/scoped.h"
#include "common/system/file.h"
#include "common/system/subprocess.h"
#include "instrument/base/dry_run.h"
#include "instrument/base/workspace.h"
#include "instrument/macros/joined_lines.h"
#include "instrument/sources/raw_strings.h"

#define SOURCE_OPTION "--orig_src_path_name"

/* The dry run has other names for temporary files, and only cicc has an -arch. */
static bool is_same_stage(const struct command_line *step, const struct command_line *stage) {
  return !strcmp(command_value(step, SOURCE_OPTION), command_value(stage, SOURCE_OPTION)) &&
         !strcmp(command_value(step, "-arch"), command_value(stage, "-arch"));
}

/* NULL if there is none. */
static char *find_preprocessor(const struct command_line *stage) {
  SCOPED(buffer_free) struct buffer text = {0};
  workspace_read(STEPS_FILE, &text);
  SCOPED(dry_steps_free) struct dry_steps steps = dry_run_split(buffer_text(&text));
  EACH(step, &steps.list) {
    size_t input = command_find_ending(step, ".ii");
    if (input && is_same_stage(step, stage))
      return dry_run_writer(buffer_text(&text), step->words.items[input]);
  }
  return NULL;
}

/* A source that is a pipe cannot be read twice. */
static bool preprocess_with_macros(const struct command_line *stage, struct buffer *text) {
  SCOPED_FREE char *preprocessor = find_preprocessor(stage);
  if (!preprocessor || !file_is_regular(command_value(stage, SOURCE_OPTION))) return false;
  SCOPED_FREE char *path = workspace_path("%d.macros.ii", getpid());
  SCOPED_FREE char *script = must_printf("exec %s -dD -o \"$0\"", preprocessor);
  char *const shell[] = {"/bin/sh", "-c", script, path, NULL};
  SCOPED(outcome_free)
  struct outcome outcome = subprocess_run((struct subprocess){shell, .input = "/dev/null", .captures = true});
  struct error ignored;
  bool is_read = outcome_is_good(&outcome) && file_read(path, text, &ignored);
  if (is_read) drop_repeated_line_ends(text);
  unlink(path);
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
