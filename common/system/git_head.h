/* What is checked out, read from git's own files. It stands in where git cannot be asked, as in the
 * collector, which may start no process. It finds nothing where references are kept in a reftable. */
#pragma once

struct git_head {
  char commit[65], branch[256]; /* "" if unknown; a detached head has no branch */
};

/* Looks in `directory`, which is absolute, and above it. */
struct git_head git_head_read(const char *directory);
