#include "common/git_head.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "common/file.h"

#define BRANCHES "refs/heads/"

static bool join(char path[PATH_MAX], const char *folder, const char *name) {
  return snprintf(path, PATH_MAX, "%s/%s", *name == '/' ? "" : folder, name + (*name == '/')) < PATH_MAX;
}

static bool read_whole(const char *folder, const char *name, struct buffer *contents) {
  char path[PATH_MAX];
  struct error ignored;
  buffer_truncate(contents, 0);
  return join(path, folder, name) && file_read(path, contents, &ignored) && contents->size;
}

/* What follows `prefix` on the file's first line, in `line`; NULL if it starts otherwise. */
static const char *read_line(const char *folder, const char *name, const char *prefix, struct buffer *line) {
  if (!read_whole(folder, name, line) || strncmp(line->data, prefix, strlen(prefix))) return NULL;
  buffer_truncate(line, strcspn(line->data, "\r\n"));
  return line->data + strlen(prefix);
}

/* In a submodule or an added work tree, .git is a file that names the real folder. */
static bool find_git_folder(const char *directory, char folder[PATH_MAX], struct buffer *line) {
  char above[PATH_MAX];
  if (snprintf(above, sizeof above, "%s", directory) >= PATH_MAX) return false;
  for (;;) {
    if (read_whole(above, ".git/HEAD", line)) return join(folder, above, ".git");
    const char *elsewhere = read_line(above, ".git", "gitdir: ", line);
    if (elsewhere) return join(folder, above, elsewhere);
    char *slash = strrchr(above, '/');
    if (!slash) return false;
    *slash = 0;
  }
}

static void take_commit(struct git_head *head, const char *text) {
  size_t length = text ? strspn(text, "0123456789abcdef") : 0;
  if (length == 40 || length == 64) memcpy(head->commit, text, length);
}

static const char *find_packed(const char *folder, const char *reference, struct buffer *packed) {
  char ending[PATH_MAX];
  snprintf(ending, sizeof ending, " %s\n", reference);
  const char *found = read_whole(folder, "packed-refs", packed) ? strstr(packed->data, ending) : NULL;
  while (found && found > packed->data && found[-1] != '\n') found--;
  return found;
}

static void follow_branch(struct git_head *head, const char *folder, struct buffer *line) {
  char shared[PATH_MAX];
  char reference[sizeof BRANCHES + sizeof head->branch];
  snprintf(reference, sizeof reference, BRANCHES "%s", head->branch);
  const char *common = read_line(folder, "commondir", "", line);
  if (!join(shared, folder, common ? common : ".")) return;
  const char *loose = read_line(shared, reference, "", line);
  take_commit(head, loose ? loose : find_packed(shared, reference, line));
}

struct git_head git_head_read(const char *directory) {
  struct git_head head = {0};
  struct buffer line = {0};
  char folder[PATH_MAX];
  if (find_git_folder(directory, folder, &line)) {
    const char *branch = read_line(folder, "HEAD", "ref: " BRANCHES, &line);
    if (!branch) {
      take_commit(&head, buffer_text(&line));
    } else if (strcmp(branch, ".invalid")) { /* what HEAD holds where references are in a reftable */
      snprintf(head.branch, sizeof head.branch, "%s", branch);
      follow_branch(&head, folder, &line);
    }
  }
  buffer_free(&line);
  return head;
}
