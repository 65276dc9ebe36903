#include "redirect/python_path.h"

#include <stddef.h>

#include "redirect/loaded_object.h"

#define PATH_ENTRY "PYTHONPATH="

static char entry[1 << 16];

static char **find_entry(char **environment, const char *start) {
  while (*environment && !text_after(*environment, start)) environment++;
  return *environment ? environment : NULL;
}

/* NULL once there is no room. */
static char *append(char *end, const char *text) {
  for (; end && *text; text++) {
    if (end == entry + sizeof entry - 1) return NULL;
    *end++ = *text;
  }
  return end;
}

/* A script's interpreter has its own name as its first argument. */
void python_path_restore(char **arguments, char **environment) {
  if (!*arguments || !text_after(file_name(*arguments), "python")) return;
  char **ours = find_entry(environment, PYTHON_FOLDER_VARIABLE "="),
       **path = find_entry(environment, PATH_ENTRY);
  const char *given = path ? text_after(*path, PATH_ENTRY) : "";
  if (!path) path = find_entry(environment, PYTHON_SPARE_VARIABLE "=");
  if (!ours || !path) return;
  const char *folder = text_after(*ours, PYTHON_FOLDER_VARIABLE "="), *rest = text_after(given, folder);
  if (!*folder || (rest && (!*rest || *rest == ':'))) return;
  if (append(append(append(append(entry, PATH_ENTRY), folder), *given ? ":" : ""), given)) *path = entry;
}
