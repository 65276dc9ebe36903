/* Reads the text of a .cucov.ini, however it was saved or typed. */
#pragma once

#include <stdint.h>

#include "common/error.h"
#include "common/list.h"
#include "common/settings/keys.h"
#include "common/span.h"

/* A list has one for each item. */
struct setting {
  const struct key *key;
  char *value; /* "1" or "0" for a switch; a path is absolute */
  uint32_t line;
};

struct settings_file {
  char *path; /* absolute; NULL if there is no file */
  LIST(struct setting) settings;
};

/* Adds to `file`, whose `path` must be set. An error starts with that path and the line. */
bool settings_file_parse(struct settings_file *file, struct span bytes, struct error *error);

/* The caller frees it. */
char *settings_file_folder(const struct settings_file *file);
void settings_file_free(struct settings_file *file);
