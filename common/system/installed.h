/* The libraries that are installed with the running cucov. */
#pragma once

#include "common/error.h"

/* The path of one, which the caller frees, or NULL. */
char *installed_library(const char *name, struct error *error);

/* Puts ours last in LD_AUDIT, or with NULL takes it out. Other tools' auditors stay, and that of an enclosing
 * cucov goes. False for a path with a colon, which the list has no way to quote. */
bool installed_set_auditor(const char *path);
