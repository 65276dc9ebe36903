#include "common/system/git_head.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* Reads the first line of the file that holds `wanted`. */
static bool read_line(const char *folder, const char *name, const char *wanted, char line[PATH_MAX]) {
  FILE *file = snprintf(line, PATH_MAX, "%s/%s", folder, name) < PATH_MAX ? fopen(line, "re") : NULL;
  bool found = false;
  while (file && !found && fgets(line, PATH_MAX, file)) found = strstr(line, wanted);
  if (file) fclose(file);
  line[found ? strcspn(line, "\r\n") : 0] = 0;
  return found;
}

static void enter(char folder[PATH_MAX], const char *path) {
  size_t kept = *path == '/' ? 0 : strlen(folder);
  if (snprintf(folder + kept, PATH_MAX - kept, "/%s", path) >= (int)(PATH_MAX - kept)) *folder = 0;
}

struct git_head git_head_read(const char *directory) {
  struct git_head head = {0};
  char folder[PATH_MAX], line[PATH_MAX], name[PATH_MAX];
  snprintf(folder, sizeof folder, "%s", directory);
  while (!read_line(folder, ".git/HEAD", "", line) && !read_line(folder, ".git", "gitdir: ", line)) {
    if (!strrchr(folder, '/')) return head;
    *strrchr(folder, '/') = 0;
  }
  /* In a submodule or an added work tree, .git is a file that names the real folder. */
  enter(folder, strncmp(line, "gitdir: ", strlen("gitdir: ")) ? ".git" : line + strlen("gitdir: "));
  read_line(folder, "HEAD", "", line);
  if (!strstr(line, "/.invalid") && sscanf(line, "ref: refs/heads/%255s", head.branch) == 1) {
    if (read_line(folder, "commondir", "", line)) enter(folder, line);
    snprintf(name, sizeof name, "refs/heads/%s", head.branch);
    if (!read_line(folder, name, "", line)) {
      snprintf(name, sizeof name, " refs/heads/%s\n", head.branch);
      read_line(folder, "packed-refs", name, line);
    }
  }
  size_t length = strspn(line, "0123456789abcdef");
  if (length == 40 || length == 64) memcpy(head.commit, line, length);
  return head;
}
