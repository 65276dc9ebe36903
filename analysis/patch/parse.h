/* Reads unified diffs, as git, diff -u, Mercurial and Subversion write them. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"
#include "common/must.h"
#include "common/text/lines.h"

enum patch_side { PATCH_OLD, PATCH_NEW };

struct patch_line {
  char mark;          /* ' ', '-' or '+' */
  uint32_t number[2]; /* on each side; where the line is lacking, that of the next */
  struct span text;
};

struct patch_file {
  char *path[2]; /* on each side, unquoted and without "a/" and "b/"; NULL where the file does not exist */
  LIST(struct patch_line) lines;
  bool renamed;
  bool binary;    /* or for another reason its lines are not shown */
  bool submodule; /* of which only the commit is shown */
};

struct patch {
  LIST(struct patch_file) files;
  struct buffer text;
};

/* `name` is for messages. Free the patch with patch_free, also after a failure. */
bool patch_parse(const char *name, struct span text, struct patch *patch, struct error *error);
void patch_free(struct patch *patch);

/* Whether the line exists on that side. */
bool patch_line_is_on(const struct patch_line *line, enum patch_side side);

/* Whether every line that the patch shows of that side is at its number in `source`, which
 * lines_split_like_diff made. */
bool patch_fits(const struct patch_file *file, enum patch_side side, const struct lines *source);

/* In a series of commits, another part of the patch that is about one of this part's paths; else NULL. */
const struct patch_file *patch_other_change(const struct patch *patch, const struct patch_file *file);
