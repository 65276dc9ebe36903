#include "instrument/nvcc/caches.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/must.h"
#include "common/system/file.h"

bool is_compiler_cache(const char *program) {
  return !strcmp(basename(program), "ccache") || !strcmp(basename(program), "sccache");
}

static bool parent_is_ccache(void) {
  char *path = must_printf("/proc/%d/comm", getppid());
  struct buffer name = {0};
  struct error ignored;
  bool is_ccache = file_read(path, &name, &ignored) && !strcmp(buffer_text(&name), "ccache\n");
  buffer_free(&name);
  free(path);
  return is_ccache;
}

static bool only_preprocesses(char *const *words) {
  while (*words && strcmp(*words, "-E") != 0) words++;
  return *words;
}

bool caches_keep_out(char *const *argv, int *at, struct error *error) {
  const char *prefix = getenv("CCACHE_PREFIX");
  if (prefix && !strcmp(basename(prefix), "cucov"))
    return failure(error,
                   "as CCACHE_PREFIX, cucov would share cached objects with plain builds; unset it, and use "
                   "\"cucov nvcc\" as the compiler");
  if (parent_is_ccache()) {
    /* When preprocessing fails, ccache stores nothing and turns into the original command. */
    if (only_preprocesses(argv + *at)) return failure(error, "builds with probes cannot be cached");
    complain("warning: ccache does not see cucov's settings and may hand back a stale object; leave it out");
  }
  if (argv[*at] && is_compiler_cache(argv[*at]))
    complain("warning: %s is left out, since it could hand back an object without probes",
             basename(argv[(*at)++]));
  setenv("CCACHE_DISABLE", "1", 1); /* for a link named nvcc that leads to ccache */
  return true;
}
