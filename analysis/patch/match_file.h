/* Which file of a run a patch changes, also if the patch was made in another folder or has a long prefix. */
#pragma once

#include "analysis/patch/parse.h"
#include "model/coverage.h"

struct file_match {
  const struct covered_file *file; /* NULL if it is none, or in doubt */
  /* In doubt: one that it may be, or that lies in the changed submodule. */
  const struct covered_file *suspect;
};

/* The run was built with the patch applied, and its sources are located. `changed` has a new path. */
struct file_match match_file(const struct coverage *coverage, const struct patch *patch,
                             const struct patch_file *changed);

/* Whether the run's text of the file is known, and is what the patch leads to. */
bool match_file_text(const struct covered_file *file, const struct patch_file *changed);
