/* Changes that neither a build nor a test is likely to read. */
#pragma once

#include "analysis/patch/parse.h"

/* NULL ends the globs. The flags are fnmatch's. */
bool matches_one_of(const char *text, const char *const *globs, int flags);

/* Documents and the settings of editors, linters and git. Elsewhere than in their usual places, such files
 * may be a test's data. */
bool is_document(const char *path);

/* A workflow may set the build's flags. So only its comments and some actions' versions are inert. */
bool is_inert_workflow_change(const char *path, const struct patch_file *changed);
