#include "common/system/source_finder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/hash.h"
#include "common/system/file.h"

static void try_place(struct source_search *search, const char *folder, const char *path,
                      enum source_status least) {
  if (search->status == SOURCE_CURRENT) return;
  char place[PATH_MAX];
  snprintf(place, sizeof place, "%s/%s", strcmp(folder, "/") ? folder : "", path);
  struct error ignored;
  enum source_status status = SOURCE_MISSING;
  buffer_truncate(&search->text, 0);
  if (file_is_regular(place) && file_read(place, &search->text, &ignored))
    status =
        hash_bytes(search->text.data, search->text.size) == search->hash ? SOURCE_CURRENT : SOURCE_CHANGED;
  if (status < least || (status <= search->status && *search->location)) return;
  search->status = status;
  memcpy(search->location, place, strlen(place) + 1);
}

static void try_here_and_above(struct source_search *search, enum source_status least) {
  char folder[PATH_MAX];
  if (!realpath(".", folder)) return;
  for (char *slash; (slash = strrchr(folder, '/')); *slash = 0)
    try_place(search, folder, search->path, least);
}

bool source_find(struct source_search *search, const char *root, const char *build_root) {
  char real[PATH_MAX];
  if (root && realpath(root, real)) root = real;
  if (search->path[0] == '/') { /* it does not say where its tree began, so each of its tails is tried */
    for (const char *slash = search->path; root && slash; slash = strchr(slash + 1, '/'))
      try_place(search, root, slash + 1, SOURCE_CURRENT);
    try_place(search, "/", search->path + 1, SOURCE_MISSING);
  } else if (root) {
    try_place(search, root, search->path, SOURCE_MISSING);
  } else {
    try_here_and_above(search, SOURCE_CURRENT);
    try_place(search, *build_root || !realpath(".", real) ? build_root : real, search->path, SOURCE_MISSING);
    if (search->status == SOURCE_MISSING) try_here_and_above(search, SOURCE_CHANGED);
  }
  return search->status == SOURCE_CURRENT;
}
