#include "common/settings/find.h"

#include <string.h>
#include <unistd.h>

#include "common/must.h"
#include "common/scoped.h"
#include "common/system/file.h"

/* Anyone may leave a file in a folder like /tmp. */
static bool is_ours_to_read(const char *folder, const char *path) {
  struct stat place, file;
  return !lstat(path, &file) && !stat(folder, &place) &&
         (!(place.st_mode & S_ISVTX) || file.st_uid == geteuid() || file.st_uid == place.st_uid);
}

static char *nearest(const char *start) {
  SCOPED_FREE char *folder = start ? realpath(start, NULL) : NULL;
  for (char *end = folder ? strchr(folder, '\0') : NULL; end; end = strrchr(folder, '/')) {
    *end = '\0';
    if (!strcmp(folder, "/")) continue;
    char *path = must_printf("%s/" SETTINGS_FILE_NAME, folder);
    if (is_ours_to_read(*folder ? folder : "/", path)) return path;
    free(path);
  }
  return NULL;
}

static char *choose(const char *source) {
  SCOPED_FREE char *real = source ? realpath(source, NULL) : NULL;
  const char *const starts[] = {getenv(START_FOLDER_VARIABLE), ".", real};
  char *first = NULL;
  for (size_t i = 0; i < LENGTH(starts); i++) {
    char *path = nearest(starts[i]);
    if (path && (!real || !strncmp(real, path, strlen(path) - strlen(SETTINGS_FILE_NAME)))) {
      free(first);
      return path;
    }
    if (first)
      free(path);
    else
      first = path;
  }
  return first;
}

bool settings_file_load(const char *source, struct settings_file *file, struct error *error) {
  *file = (struct settings_file){.path = choose(source)};
  if (!file->path) return true;
  if (!file_is_regular(file->path))
    return failure(error, "%s is no file of settings that can be read", file->path);
  SCOPED(buffer_free) struct buffer bytes = {0};
  return file_read(file->path, &bytes, error) &&
         settings_file_parse(file, (struct span){buffer_text(&bytes), bytes.size}, error);
}
