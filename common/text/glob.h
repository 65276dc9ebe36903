/* What --include and --exclude mean, at build time and in reports: `*` crosses `/`, and a folder's name
 * stands for all that it holds. */
#pragma once

#include <stdbool.h>

/* `path` is as cucov stores it. Only a glob that starts at the root, or with a star and a slash, is also
 * tried on `absolute`, so that "*test*" does not match a whole checkout in /home/tester. `absolute` may be
 * NULL. */
bool glob_matches(const char *glob, const char *path, const char *absolute);

/* Likewise for any of the globs that colons separate. */
bool glob_list_matches(const char *globs, const char *path, const char *absolute);

/* Whether it lies in a folder that is excluded by default, like CMake's _deps. */
bool glob_is_dependency(const char *path);
