#include "cli/run_jit.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/must.h"
#include "common/scoped.h"
#include "common/system/installed.h"
#include "redirect/python_path.h"
#include "redirect/redirect.h"

/* An empty PYTHONPATH names nothing, but an empty entry in one names the current folder. */
bool run_jit_reach_python(struct error *error) {
  SCOPED_FREE char *folder = installed_library("cucov/python", error);
  if (!folder) return false;
  if (strchr(folder, ':')) return failure(error, "PYTHONPATH cannot name %s, which has a colon", folder);
  const char *given = getenv("PYTHONPATH"), *enclosing = getenv(PYTHON_FOLDER_VARIABLE);
  SCOPED_FREE char *inherited = given && *given ? must_strdup(given) : NULL;
  SCOPED(buffer_free) struct buffer path = {0};
  buffer_printf(&path, "%s", folder);
  for (char *rest = inherited, *entry; (entry = strsep(&rest, ":"));)
    if (!enclosing || strcmp(entry, enclosing) != 0) buffer_printf(&path, ":%s", entry);
  setenv("PYTHONPATH", must_text(&path), true);
  setenv(PYTHON_FOLDER_VARIABLE, folder, true);
  setenv(PYTHON_SPARE_VARIABLE, "", true);
  return true;
}

/* What is in it gets run, so nobody else may have put it there. */
static bool use_folder(const char *path) {
  SCOPED_FREE char *parents = must_strdup(path);
  for (char *slash = parents; (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = '\0';
    mkdir(parents, S_IRWXU);
  }
  mkdir(path, S_IRWXU);
  struct stat status;
  SCOPED_FREE char *real = realpath(path, NULL);
  return real && !stat(real, &status) && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
         !(status.st_mode & (S_IWGRP | S_IWOTH)) && !access(real, W_OK) &&
         !setenv(JIT_CACHE_VARIABLE, real, true);
}

static bool use_below(const char *base, const char *name) {
  SCOPED_FREE char *path = base && *base == '/' ? must_printf("%s/%s", base, name) : NULL;
  return path && use_folder(path);
}

static bool choose_cache(struct error *error) {
  const char *named = getenv(JIT_CACHE_VARIABLE);
  SCOPED_FREE char *temporary = must_printf("cucov-jit-%u", (unsigned)geteuid());
  if (named && *named && use_folder(named)) return true;
  if (named && *named)
    complain("warning: " JIT_CACHE_VARIABLE "=%s is no folder that you alone can write to, and is not used",
             named);
  unsetenv(JIT_CACHE_VARIABLE);
  return use_below(getenv("XDG_CACHE_HOME"), "cucov/jit") || use_below(getenv("HOME"), ".cache/cucov/jit") ||
         use_below(getenv("TMPDIR"), temporary) || use_below("/tmp", temporary) ||
         failure(error, "there is no folder for probed kernels; name one in " JIT_CACHE_VARIABLE);
}

/* A hit in CuPy's or PyTorch's cache would pass NVRTC by, and a miss would put probed code there. So ours
 * takes their place, wherever the program would keep them. */
bool run_jit_enable(struct error *error) {
  if (!choose_cache(error)) return false;
  SCOPED_FREE char *hook = installed_library(NVRTC_HOOK_NAME, error);
  if (!hook) return false;
  SCOPED_FREE char *folder = realpath(".", NULL);
  if (folder) setenv(JIT_FOLDER_VARIABLE, folder, true);
  setenv(CUPY_CACHE_VARIABLE, "1", true);
  setenv(TORCH_CACHE_VARIABLE, "0", true);
  return true;
}

void run_jit_disable(void) {
  unsetenv(JIT_CACHE_VARIABLE);
  setenv("CUCOV_JIT", "0", true);
}
