/* Finding the notes in programs, libraries, objects, and folders of them. */
#pragma once

#include "common/must.h"
#include "common/notes.h"

struct binary {
  char *path;
  LIST(struct notes_blob) units; /* copies */
};

/* It starts as {0}, and lists only binaries that have notes. */
typedef LIST(struct binary) binary_list;

/* Adds what is at or below `path`. Links to folders are followed only if `path` is one. */
bool binaries_search(binary_list *binaries, const char *path, struct error *error);
void binaries_free(binary_list *binaries);
