/* The file names in a diff's headers. The caller frees what is returned. */
#pragma once

#include "common/span.h"

/* The name after "--- ", "+++ " or "rename from ", without quotes or a date. NULL for /dev/null. */
char *patch_name_read(struct span text);

/* The two names after "diff --git ". */
void patch_names_read_pair(struct span text, char *names[2]);

/* Takes "a/" and "b/", or whatever stands for them, off two names of which either may be NULL. */
void patch_names_strip(char *names[2]);
