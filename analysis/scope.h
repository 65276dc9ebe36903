/* What --side, --include and --exclude leave of a report. */
#pragma once

#include "common/list.h"

struct scope {
  int side;                     /* or SIDE_EITHER */
  word_list includes, excludes; /* globs; excludes win */
};

/* `path` may be an array's name, and `location` NULL. */
bool scope_has(const struct scope *scope, const char *path, const char *location);
bool scope_excludes(const struct scope *scope, const char *path, const char *location);
