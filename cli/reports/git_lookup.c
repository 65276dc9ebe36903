#include "cli/reports/git_lookup.h"

#include <string.h>
#include <unistd.h>

#include "common/scoped.h"
#include "common/system/file.h"
#include "common/system/git_head.h"
#include "common/system/subprocess.h"

/* An empty path asks for the commit itself. `text` may be NULL. */
static bool commit_has(const char *checkout, const char *commit, const char *path, struct buffer *text) {
  if (!*commit || commit[strspn(commit, "0123456789abcdef")]) return false;
  SCOPED_FREE char *object = must_printf("%s:%s", commit, path);
  const char *const command[] = {"git", "-C", checkout, "cat-file", text ? "blob" : "-e", object, NULL};
  struct buffer unwanted = {0}, *output = text ? text : &unwanted;
  bool has = subprocess_output(command, output);
  if (!has || !text) buffer_free(output);
  return has;
}

static bool is_checkout(const char *folder) {
  SCOPED_FREE char *marker = must_printf("%s/.git", folder);
  return !access(marker, F_OK);
}

/* Git's own files answer where git is missing, or refuses a checkout that another user owns. */
static bool is_at(const char *folder, const struct run *run) {
  SCOPED(buffer_free) struct buffer head = {0};
  if (folder &&
      subprocess_output((const char *const[]){"git", "-C", folder, "rev-parse", "HEAD", NULL}, &head))
    return !strncmp(buffer_text(&head), run->commit, strlen(run->commit));
  return folder && !strcmp(git_head_read(folder).commit, run->commit);
}

/* Only the disk knows of a file that git does not track, and a dirty run may have lacked one that it does. */
static enum file_presence ask_commits(const struct diff *diff, const char *checkout, const char *path,
                                      enum file_presence now, struct buffer *text) {
  bool was_dirty = diff->new->run.dirty;
  if (commit_has(checkout, diff->new->run.commit, path, was_dirty ? NULL : text))
    return was_dirty && now != FILE_IN_TREE ? TREE_NOT_FOUND : FILE_IN_TREE;
  return commit_has(checkout, diff->base->run.commit, path, NULL) ? FILE_NOT_IN_TREE : now;
}

static enum file_presence ask_disk(const char *place, enum file_presence now, struct buffer *text) {
  struct error ignored;
  if (now == FILE_IN_TREE && !file_read(place, text, &ignored)) buffer_free(text);
  return now;
}

enum file_presence git_lookup(const struct diff *diff, const char *place, enum file_presence now,
                              struct buffer *text) {
  const struct run *run = &diff->new->run;
  if (!*run->commit) return ask_disk(place, now, text);
  SCOPED_FREE char *folder = must_strdup(place), *here = realpath(".", NULL);
  enum file_presence then = now;
  for (char *slash; (slash = strrchr(folder, '/')) && slash != folder;) {
    *slash = 0;
    if (!is_checkout(folder)) continue;
    if (is_at(folder, run)) return ask_disk(place, now, text);
    if (commit_has(folder, run->commit, "", NULL))
      return ask_commits(diff, folder, place + strlen(folder) + 1, now, text);
    /* A checkout of some other version proves no deletion. The tests may have a repository of their own. */
    if (now == FILE_NOT_IN_TREE && !is_at(here, run)) then = TREE_NOT_FOUND;
  }
  return then;
}
