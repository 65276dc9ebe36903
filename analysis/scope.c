#include "analysis/scope.h"

#include <string.h>

#include "common/text/glob.h"

/* In an array's name, like `sort::bits`, the colons separate nothing. */
static bool matches_any(const word_list *globs, const char *path, const char *location) {
  EACH(glob, globs)
    if ((strstr(*glob, "::") ? glob_matches : glob_list_matches)(*glob, path, location)) return true;
  return false;
}

bool scope_excludes(const struct scope *scope, const char *path, const char *location) {
  return matches_any(&scope->excludes, path, location);
}

bool scope_has(const struct scope *scope, const char *path, const char *location) {
  return (!scope->includes.count || matches_any(&scope->includes, path, location)) &&
         !scope_excludes(scope, path, location);
}
