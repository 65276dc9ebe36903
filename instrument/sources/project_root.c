#include "instrument/sources/project_root.h"

#include <string.h>

#include "common/must.h"
#include "common/scoped.h"
#include "common/system/file.h"
#include "common/system/path.h"
#include "common/text/glob.h"

/* Here a folder's path ends in a slash. */

static bool file_holds(const char *folder, const char *name, const char *words) {
  SCOPED_FREE char *path = must_printf("%s%s", folder, name);
  SCOPED(buffer_free) struct buffer text = {0};
  struct error ignored;
  return file_is_regular(path) && file_read(path, &text, &ignored) && strstr(buffer_text(&text), words);
}

/* A clone that merely lies there is built from within; a vendored one, from the outer project. A home folder
 * that git tracks is no project. */
static bool is_built_from(const char *outer) {
  SCOPED_FREE char *here = realpath(".", NULL), *inside = must_printf("%s/.git", here ? here : ""),
                   *tree = path_folder_holding(inside, ".git");
  const char *home = getenv("HOME");
  return tree && !strcmp(tree, outer) && !(home && file_is_same(home, outer));
}

static bool is_part_of(const char *inner, const char *outer) {
  const char *below = inner + strlen(outer);
  SCOPED_FREE char *entry = must_printf("path = %.*s\n", (int)strlen(below) - 1, below);
  return file_holds(inner, ".git", "/modules/") || file_holds(outer, ".gitmodules", entry) ||
         glob_is_dependency(below) || is_built_from(outer);
}

char *project_root_of(const char *file) {
  char *root = *file == '/' ? path_folder_holding(file, ".git") : NULL;
  if (!root) return must_strdup("");
  for (char *outer = must_strdup(root), *next; outer; outer = next) {
    next = path_folder_holding(outer, ".git");
    free(outer);
    if (!next || !is_part_of(root, next)) continue;
    free(root);
    root = must_strdup(next);
  }
  if (root[1]) root[strlen(root) - 1] = 0;
  return root;
}
