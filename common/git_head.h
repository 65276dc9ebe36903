/* What is checked out, read from git's own files, since the collector may start no process. */
#pragma once

struct git_head {
  char commit[65], branch[256]; /* "" if unknown; a detached head has no branch */
};

/* Looks in `directory`, which is absolute, and above it. */
struct git_head git_head_read(const char *directory);
