/* Finds where a source file is now, and whether it still has the text that was built. */
#pragma once

#include <limits.h>

#include "common/buffer.h"

enum source_status { SOURCE_MISSING, SOURCE_CHANGED, SOURCE_CURRENT };

/* It starts with only `path` and `hash` set. The caller frees `text`. */
struct source_search {
  const char *path; /* as cucov stores it */
  uint64_t hash;
  enum source_status status;
  char location[PATH_MAX]; /* where the file is, or should be */
  struct buffer text;      /* the file's, if it is current */
};

/* Looks below `root`, or if that is NULL, below the current folder, those above it and `build_root`, which
 * may be "". The search keeps the best place of all calls, and of equally good ones the first. True if
 * current. */
bool source_find(struct source_search *search, const char *root, const char *build_root);
