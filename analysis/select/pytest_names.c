#include "analysis/select/pytest_names.h"

#include <string.h>
#include <unistd.h>

#include "analysis/source/locate.h"
#include "analysis/source/outline.h"
#include "common/scoped.h"

/* pytest's paths start at its own folder, which may lie above or below the patch's. */
static const struct patch_file *change_of(const struct patch *patch, const char *path) {
  const struct patch_file *alike = NULL;
  while (!strncmp(path, "../", strlen("../"))) path += strlen("../");
  EACH(changed, &patch->files) {
    const char *old = changed->path[PATCH_OLD];
    if (old && !strcmp(old, path)) return changed;
    if (old && (locate_path_ends_with(old, path) || locate_path_ends_with(path, old))) alike = changed;
  }
  return alike;
}

static bool may_rename_tests(struct span line) {
  struct span word = take_token(&line);
  if (span_is(word, "async")) word = take_token(&line);
  return span_is(word, "class") || (span_is(word, "def") && span_starts_with(take_token(&line), "test"));
}

/* The folders that only one of the two spellings has stay as they are. */
static char *moved(const char *path, const struct patch_file *changed) {
  const char *old = changed->path[PATCH_OLD], *new = changed->path[PATCH_NEW];
  if (locate_path_ends_with(path, old))
    return must_printf("%.*s%s", (int)(strlen(path) - strlen(old)), path, new);
  size_t above = strlen(old) > strlen(path) ? strlen(old) - strlen(path) : 0;
  return must_strdup(strncmp(old, new, above) ? new : new + above);
}

char *pytest_name_after(const struct patch *patch, const char *name) {
  const char *mark = strstr(name, ".py::");
  SCOPED_FREE char *path = mark ? must_strndup(name, (size_t)(mark - name) + strlen(".py")) : NULL;
  const struct patch_file *changed = path ? change_of(patch, path) : NULL;
  /* With a space before the path, it is a command line. */
  if (!changed || memchr(name, ' ', strlen(path))) return must_strdup(name);
  if (!changed->path[PATCH_NEW] || changed->renamed) {
    if (!access(path, F_OK)) return must_strdup(path);
    return changed->path[PATCH_NEW] ? moved(path, changed) : NULL;
  }
  EACH(line, &changed->lines)
    if (line->mark != ' ' && may_rename_tests(line->text)) return must_strdup(path);
  return must_strndup(name, strlen(path) + strcspn(name + strlen(path), "["));
}
