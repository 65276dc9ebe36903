#include "cli/run_start.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "common/buffer.h"
#include "common/scoped.h"
#include "common/system/subprocess.h"

/* Files that git does not track, like the database itself, leave the tree clean. */
static bool ask_git(struct git_head *head, int *dirty) {
  static const char *const status[] = {"git",      "--no-optional-locks",  "status", "--porcelain=v2",
                                       "--branch", "--untracked-files=no", NULL};
  SCOPED(buffer_free) struct buffer output = {0};
  if (!subprocess_output(status, &output)) return false;
  *dirty = false;
  for (char *rest = output.data, *line; (line = strsep(&rest, "\n")) && *line;) {
    sscanf(line, "# branch.oid %64[0123456789abcdef]", head->commit);
    if (strcmp(line, "# branch.head (detached)")) sscanf(line, "# branch.head %255s", head->branch);
    *dirty |= *line != '#';
  }
  if (!*head->commit) *dirty = -1;
  return true;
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
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  *head = (struct git_head){0};
  struct run_start start = {name, now.tv_sec * 1000000000 + now.tv_nsec, head->commit, head->branch, -1};
  char folder[PATH_MAX];
  /* A container may lack git, and git refuses a checkout that another user owns. */
  if (!ask_git(head, &start.git_dirty) && getcwd(folder, sizeof folder)) *head = git_head_read(folder);
  if (*head->commit && !*head->branch) start.git_branch = branch_named_by_ci();
  return start;
}
