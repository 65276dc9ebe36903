#include "cli/tree_of_run.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/child.h"
#include "common/buffer.h"
#include "store/git_head.h"

/* An empty path asks for the commit itself. */
static bool commit_has(const char *checkout, const char *commit, const char *path) {
  if (!*commit || commit[strspn(commit, "0123456789abcdef")]) return false;
  char *object = must_printf("%s:%s", commit, path);
  const char *const command[] = {"git", "-C", checkout, "cat-file", "-e", object, NULL};
  struct buffer output = {0};
  bool has = child_first_line(command, &output);
  buffer_free(&output);
  free(object);
  return has;
}

static bool is_checkout(const char *folder) {
  char *marker = must_printf("%s/.git", folder);
  bool found = !access(marker, F_OK);
  free(marker);
  return found;
}

static bool is_at(const char *folder, const struct run *run) {
  return folder && !strcmp(git_head_read(folder).commit, run->commit);
}

/* Only the disk knows of a file that git does not track, and a dirty run may have lacked one that it does. */
static enum whereabouts ask_commits(const struct diff *diff, const char *checkout, const char *path,
                                    enum whereabouts now) {
  if (commit_has(checkout, diff->new->run.commit, path))
    return diff->new->run.dirty &&now != FILE_IN_TREE ? TREE_NOT_FOUND : FILE_IN_TREE;
  return commit_has(checkout, diff->base->run.commit, path) ? FILE_NOT_IN_TREE : now;
}

enum whereabouts tree_of_run(const struct diff *diff, const char *place, enum whereabouts now) {
  const struct run *run = &diff->new->run;
  if (!*run->commit) return now;
  char *folder = must_strdup(place), *here = realpath(".", NULL);
  enum whereabouts then = now;
  for (char *slash; (slash = strrchr(folder, '/')) && slash != folder;) {
    *slash = 0;
    if (!is_checkout(folder)) continue;
    bool is_current = is_at(folder, run);
    if (is_current || commit_has(folder, run->commit, "")) {
      then = is_current ? now : ask_commits(diff, folder, place + strlen(folder) + 1, now);
      break;
    }
    /* A checkout of some other version proves no deletion. The tests may have a repository of their own. */
    if (now == FILE_NOT_IN_TREE && !is_at(here, run)) then = TREE_NOT_FOUND;
  }
  free(folder);
  free(here);
  return then;
}
