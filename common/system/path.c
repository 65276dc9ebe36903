#include "common/system/path.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/must.h"
#include "common/scoped.h"

char *path_real_or_copy(const char *path) {
  char *real = realpath(path, NULL);
  return real ? real : must_strdup(path);
}

char *path_folder_holding(const char *path, const char *name) {
  const char *slash = strchr(path, '\0') - (*path != '\0'); /* a folder may end in a slash of its own */
  while ((slash = memrchr(path, '/', (size_t)(slash - path)))) {
    SCOPED_FREE char *file = must_printf("%.*s/%s", (int)(slash - path), path, name);
    if (!access(file, F_OK)) return must_strndup(path, (size_t)(slash - path) + 1);
  }
  return NULL;
}
