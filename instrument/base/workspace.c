#include "instrument/base/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/must.h"
#include "common/system/file.h"

static char *outer_folder;

bool workspace_create(struct error *error) {
  /* Its name goes into PATH, a shell command, a list of options files, nvcc's variables and an #include. */
  const char *parent = getenv("TMPDIR");
  if (!parent || *parent != '/' || strpbrk(parent, ":,$`\"\\ \t\n") || access(parent, W_OK)) parent = "/tmp";
  char *folder = must_printf("%s/cucov-XXXXXX", parent);
  bool made = mkdtemp(folder) || failure(error, "cannot make a folder in %s: %s", parent, strerror(errno));
  if (made && workspace_exists()) outer_folder = must_strdup(getenv(WORKSPACE_VARIABLE));
  if (made) setenv(WORKSPACE_VARIABLE, folder, 1);
  free(folder);
  return made;
}

bool workspace_exists(void) {
  return getenv(WORKSPACE_VARIABLE);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  remove(path);
  return 0;
}

void workspace_remove(void) {
  const char *folder = getenv(WORKSPACE_VARIABLE);
  if (folder) nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  if (outer_folder)
    setenv(WORKSPACE_VARIABLE, outer_folder, 1);
  else
    unsetenv(WORKSPACE_VARIABLE);
  free(outer_folder);
  outer_folder = NULL;
}

char *workspace_path(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *name = must_vprintf(format, arguments);
  va_end(arguments);
  char *path = must_printf("%s/%s", getenv(WORKSPACE_VARIABLE), name);
  free(name);
  return path;
}

bool workspace_read(const char *name, struct buffer *contents) {
  char *path = workspace_path("%s", name);
  struct error ignored;
  bool found = file_read(path, contents, &ignored);
  free(path);
  return found;
}

bool workspace_append(const char *name, const void *bytes, size_t size) {
  char *path = workspace_path("%s", name);
  int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  free(path);
  if (file < 0) return false;
  bool written = file_write_descriptor(file, bytes, size);
  return !close(file) && written;
}

void workspace_delete(const char *name) {
  char *path = workspace_path("%s", name);
  unlink(path);
  free(path);
}

void workspace_warn(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *line = must_vprintf(format, arguments);
  va_end(arguments);
  workspace_append(WARNINGS_FILE, line, strlen(line) + 1);
  free(line);
}

void workspace_show_warnings(void) {
  struct buffer lines = {0};
  workspace_read(WARNINGS_FILE, &lines);
  for (size_t at = 0; at < lines.size; at += strlen(lines.data + at) + 1) {
    size_t first = 0;
    while (strcmp(lines.data + first, lines.data + at) != 0) first += strlen(lines.data + first) + 1;
    if (first == at) complain("warning: %s", lines.data + at);
  }
  buffer_free(&lines);
}
