#include "instrument/stages/search_path.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/must.h"
#include "common/system/file.h"
#include "instrument/base/workspace.h"

static bool is_program(const char *path) {
  return file_is_regular(path) && !access(path, X_OK);
}

/* Leaves `*folders` on the one that holds the program. An empty one is the current folder. */
static char *walk_to_program(const char *name, const char **folders) {
  for (size_t length = 0; *folders; *folders = (*folders)[length] ? *folders + length + 1 : NULL) {
    length = strcspn(*folders, ":");
    char *path = length ? must_printf("%.*s/%s", (int)length, *folders, name) : must_printf("./%s", name);
    if (is_program(path)) return path;
    free(path);
  }
  return NULL;
}

char *search_path_find(const char *name, const char *folders) {
  return walk_to_program(name, &folders);
}

void search_path_mirror(const char *folder, bool with_nvcc) {
  char *absolute = realpath(folder, NULL);
  DIR *listing = absolute ? opendir(absolute) : NULL;
  for (const struct dirent *entry; listing && (entry = readdir(listing));) {
    if (!with_nvcc && !strcmp(entry->d_name, "nvcc")) continue;
    char *target = must_printf("%s/%s", absolute, entry->d_name);
    char *link = workspace_path("bin/%s", entry->d_name);
    int fails_for_our_stages = symlink(target, link);
    (void)fails_for_our_stages;
    free(target);
    free(link);
  }
  if (listing) closedir(listing);
  free(absolute);
}

void search_path_uncover_nvcc(const char *given_path) {
  const char *path = getenv("PATH");
  const char *entry = path;
  char *meant = search_path_find("nvcc", given_path);
  char *found = walk_to_program("nvcc", &entry);
  if (meant && found && entry && strcmp(meant, found) != 0) {
    const char *end = strchrnul(entry, ':');
    char *folder = must_strndup(entry, (size_t)(end - entry));
    char *others = must_printf("%.*s%s", (int)(entry - path), path, end + (*end == ':'));
    search_path_mirror(folder, false);
    setenv("PATH", others, 1);
    free(others);
    free(folder);
  }
  free(found);
  free(meant);
}
