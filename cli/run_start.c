#include "cli/run_start.h"

#include <limits.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "cli/child.h"
#include "common/buffer.h"
#include "common/must.h"

/* -1 if git cannot tell. Files that git does not track, like the database itself, do not count. */
static int ask_git_if_dirty(void) {
  static const char *const status[] = {"git",         "--no-optional-locks",  "status",
                                       "--porcelain", "--untracked-files=no", NULL};
  struct buffer change = {0};
  int dirty = child_output(status, &change) ? change.size > 0 : -1;
  buffer_free(&change);
  return dirty;
}

/* CI services check out a commit, not a branch, and name the branch in a variable. */
static const char *branch_named_by_ci(void) {
  static const char *const names[] = {"GITHUB_HEAD_REF", "GITHUB_REF_NAME", "CI_COMMIT_REF_NAME",
                                      "BUILDKITE_BRANCH", "BRANCH_NAME"};
  for (size_t i = 0; i < LENGTH(names); i++) {
    const char *branch = getenv(names[i]);
    if (branch && *branch) return branch;
  }
  return NULL;
}

struct run_start run_start_here(const char *name, struct git_head *head) {
  char folder[PATH_MAX];
  *head = getcwd(folder, sizeof folder) ? git_head_read(folder) : (struct git_head){0};
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  struct run_start start = {name, now.tv_sec * 1000000000 + now.tv_nsec, head->commit, head->branch, -1};
  if (!*head->commit) return start;
  start.git_dirty = ask_git_if_dirty();
  if (!*head->branch) start.git_branch = branch_named_by_ci();
  return start;
}
