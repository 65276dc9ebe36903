#include "common/system/installed.h"

#include <errno.h>
#include <unistd.h>

#include "common/must.h"
#include "common/scoped.h"
#include "redirect/redirect.h"

char *installed_library(const char *name, struct error *error) {
  SCOPED_FREE char *program = realpath("/proc/self/exe", NULL);
  for (int level = 0; program && level < 2 && strrchr(program, '/'); level++) *strrchr(program, '/') = 0;
  char *library = must_printf("%s/lib/%s", program ? program : "..", name);
  if (!access(library, R_OK)) return library;
  error_set(error, "cannot use %s: %s; install cucov again, and keep its bin and lib together", library,
            strerror(errno));
  free(library);
  return NULL;
}

bool installed_set_auditor(const char *path) {
  if (path && strchr(path, ':')) return false;
  const char *variable = getenv("LD_AUDIT");
  SCOPED_FREE char *inherited = must_strdup(variable ? variable : "");
  SCOPED(buffer_free) struct buffer list = {0};
  for (char *rest = inherited, *item; (item = strsep(&rest, ":"));)
    if (*item && strcmp(basename(item), AUDIT_LIBRARY_NAME) != 0) buffer_printf(&list, ":%s", item);
  if (path) buffer_printf(&list, ":%s", path);
  return list.size ? !setenv("LD_AUDIT", must_text(&list) + 1, true) : !unsetenv("LD_AUDIT");
}
