/* Finding the notes in programs, libraries, objects, modules, and folders of them. */
#pragma once

#include "cli/carried_notes.h"

struct found_binary {
  char *path;
  blob_list units;
};

/* It starts as {0}, and lists only binaries that have notes. */
typedef LIST(struct found_binary) binary_list;

/* Adds what is at or below `path`. Links to folders are followed only if `path` is one. */
bool add_search(binary_list *binaries, const char *path, struct error *error);
void add_search_free(binary_list *binaries);
