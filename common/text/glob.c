#include "common/text/glob.h"

#include <fnmatch.h>
#include <string.h>

#include "common/must.h"
#include "common/scoped.h"

bool glob_matches(const char *glob, const char *path, const char *absolute) {
  while (!strncmp(glob, "./", 2)) glob += 2;
  size_t size = strlen(glob);
  while (size && glob[size - 1] == '/') size--;
  SCOPED_FREE char *pattern = must_strndup(glob, size);
  if (glob[0] != '/' && strncmp(glob, "*/", 2)) absolute = NULL;
  return *glob && (!strcmp(pattern, path) || !fnmatch(pattern, path, FNM_LEADING_DIR) ||
                   (absolute && !fnmatch(pattern, absolute, FNM_LEADING_DIR)));
}

bool glob_list_matches(const char *globs, const char *path, const char *absolute) {
  SCOPED_FREE char *copy = must_strdup(globs);
  for (char *rest = copy; rest;)
    if (glob_matches(strsep(&rest, ":"), path, absolute)) return true;
  return glob_matches(globs, path, absolute); /* a name may hold a colon */
}

bool glob_is_dependency(const char *path) {
  static const char *const folders[] = {"_deps", "site-packages", "dist-packages"};
  for (size_t length = 0; path[length = strcspn(path, "/")]; path += length + 1)
    for (size_t i = 0; i < LENGTH(folders); i++)
      if (strlen(folders[i]) == length && !strncmp(path, folders[i], length)) return true;
  return false;
}
