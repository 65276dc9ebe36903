/* Changes that neither a build nor a test is likely to read. */
#pragma once

#include "analysis/patch/parse.h"

/* Documents and the settings of editors, linters and git. Elsewhere than in their usual places, such files
 * may be a test's data. */
bool is_document(const char *path);

/* A workflow may set the build's flags. So only its comments and the versions of its actions are inert. */
bool is_inert_workflow_change(const char *path, const struct patch_file *changed);
