/* Tells which of a project's files may hold part of a compiled text, without reading them all each time. For
 * each file it caches a few anchors: a piece of each long literal, and the names that short ones go with.
 */
#pragma once

#include "common/map.h"
#include "instrument/strings/literals.h"

/* A literal with fewer bytes is believed only on further evidence. */
enum { LONG_LITERAL = 24 };

/* The name of a CuPy kernel that was given none. */
#define DEFAULT_KERNEL_NAME "kernel"

/* A name that a file has if it speaks of a limit on registers for the driver or a linker. */
#define REGISTER_LIMIT_ANCHOR "a limit on registers"

typedef LIST(char *) path_list;

struct search_folder {
  char *path;
  bool is_flat; /* the folders in it are left out */
};

/* These add to a set of anchors. */
void anchors_add_subject(struct map *set, const struct buffer *subject);
/* Of a kernel, or of a file without its folders. */
void anchors_add_name(struct map *set, struct span name);

bool literal_may_be_code(const struct traced_text *literal);

/* Adds the files below the folder that share an anchor. The caller frees them. */
void index_find(struct search_folder folder, const struct map *set, path_list *paths);
