/* Finding the notes in programs, libraries, objects, modules, and folders of them. */
#pragma once

#include "cli/carried_notes.h"

struct binary {
  char *path;
  blob_list units;
};

/* It starts as {0}, and lists only binaries that have notes. */
typedef LIST(struct binary) binary_list;

/* Adds what is at or below `path`. Links to folders are followed only if `path` is one. */
bool binaries_search(binary_list *binaries, const char *path, struct error *error);
void binaries_free(binary_list *binaries);
