#include "redirect/ctest.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <unistd.h>

#include "redirect/redirect.h"
#include "redirect/system_call.h"

#define SCRIPT "cmake/cucov/FirstTestFile.cmake"

static char script[PATH_MAX + sizeof SCRIPT];
static void *(*_Atomic open_stream)(const char *path, const char *mode);

/* Only the first is opened by a relative path. */
static void *open_in_ctest(const char *path, const char *mode) {
  bool is_first = path && *mode == 'r' && texts_are_equal(path, "CTestTestfile.cmake") &&
                  !system_call(SYS_faccessat, AT_FDCWD, (long)path, R_OK);
  void *ours = is_first ? open_stream(script, mode) : NULL;
  return ours ? ours : open_stream(path, mode);
}

/* With 64 bits both names are one function. */
static any_function route_open(struct redirection *called) {
  open_stream = (void *(*)(const char *, const char *))called->original;
  return (any_function)open_in_ctest;
}

/* Some distributions add the major version. */
bool ctest_is_named(const char *program) {
  const char *rest = text_after(file_name(program), "ctest");
  return rest && (!*rest || (*rest >= '0' && *rest <= '9' && !rest[1]));
}

void ctest_redirect(const struct loaded_object *libc, const char *collector) {
  size_t folder_length = 0;
  for (size_t i = 0; (script[i] = collector[i]); i++)
    if (collector[i] == '/') folder_length = i + 1;
  for (size_t i = 0; i < sizeof SCRIPT; i++) script[folder_length + i] = SCRIPT[i];
  redirect_object(libc, "fopen", route_open);
  redirect_object(libc, "fopen64", route_open);
}
