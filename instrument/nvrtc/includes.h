/* The headers on disk that a program may read, found with no preprocessor: each #include counts, whatever
 * surrounds it, and in every folder that has its file. An installed header is not looked into, since what it
 * includes changes only with it. */
#pragma once

#include "instrument/nvrtc/options.h"
#include "instrument/strings/cache.h"
#include "instrument/strings/origins.h"

struct includes {
  path_list paths; /* real */
  struct cache_key key;
  bool is_incomplete; /* a macro names a header, or the code depends on the time */
};

struct includes includes_find(const struct origins *program, const struct nvrtc_options *options);
void includes_free(struct includes *includes);
