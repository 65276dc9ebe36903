/* pytest refuses all its arguments if one names a test that is gone. */
#pragma once

#include "analysis/patch/parse.h"

/* What picks a test after the patch: its name or, where that may be stale, its function or its file. The
 * caller frees it. NULL if the file is deleted. Names that are not pytest's stay as they are. */
char *pytest_name_after(const struct patch *patch, const char *name);
