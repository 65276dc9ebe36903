/* The headers on disk that a program may read, found with no preprocessor: each #include counts, whatever
 * surrounds it, and in every folder that has its file. An installed header is not looked into, since what it
 * includes changes only with it. */
#pragma once

#include "instrument/nvrtc/options.h"
#include "instrument/strings/cache.h"
#include "instrument/strings/origins.h"

/* A header that was installed with the project's Python package. */
struct installed_copy {
  char *path;
  const char *original;
};

struct includes {
  path_list paths; /* real, and of the originals */
  LIST(struct installed_copy) copies;
  struct cache_key key;
  bool is_incomplete; /* a macro names a header, or the code depends on the time */
  bool is_lasting;    /* the key changes with all that it reads */
};

struct includes includes_find(const struct origins *program, const struct nvrtc_options *options);
void includes_free(struct includes *includes);
