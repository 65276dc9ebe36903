#include "instrument/base/environment.h"

#include <string.h>

#include "common/scoped.h"

struct environment environment_copy(char *const *entries) {
  struct environment environment = {0};
  for (; entries && *entries; entries++) command_add(&environment.entries, must_strdup(*entries));
  return environment;
}

void environment_free(struct environment *environment) {
  command_free_words(&environment->entries);
}

char *const *environment_entries(const struct environment *environment) {
  return environment->entries.words.items;
}

static char **find(const struct environment *environment, const char *name) {
  size_t length = strlen(name);
  EACH(entry, &environment->entries.words)
    if (!strncmp(*entry, name, length) && (*entry)[length] == '=') return entry;
  return NULL;
}

const char *environment_get(const struct environment *environment, const char *name) {
  char **entry = find(environment, name);
  return entry ? *entry + strlen(name) + 1 : "";
}

void environment_set(struct environment *environment, const char *name, const char *value) {
  char **entry = find(environment, name), *changed = must_printf("%s=%s", name, value);
  if (entry) {
    free(*entry);
    *entry = changed;
  } else {
    command_add(&environment->entries, changed);
  }
}

void environment_append_option(struct environment *environment, const char *option) {
  SCOPED_FREE char *options = must_printf("%s %s", environment_get(environment, APPEND_VARIABLE), option);
  environment_set(environment, APPEND_VARIABLE, options);
}
