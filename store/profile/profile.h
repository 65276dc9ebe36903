/* What an earlier run says of a source's kernels, for a build to make them cheaper: which took most time, and
 * what the first blocks of nearly every launch ran. It is a guess, on which no result may depend. */
#pragma once

#include "common/binary/notes.h"
#include "common/map.h"

struct profile {
  struct map kernels; /* by hash_kernel_name, from 0 */
  struct map common;  /* by profile_key, and by profile_key_at */
  uint64_t digest;    /* of both */
};

/* From the newest run that timed launches of that source. It changes nothing in the database, and is empty
 * after a failure. */
bool profile_read(const char *database_path, const char *source, struct profile *profile,
                  struct error *error);
void profile_free(struct profile *profile);

/* `function` is the site of the last to start among those around the line, and then the first by name; or is
 * {.text = ""}. So a key survives a move of the file, and edits outside that function. */
uint64_t profile_key(const char *kernel, const char *path, const struct site *function,
                     const struct site *site);

/* It tells overloads apart, but does not survive an edit above them. */
uint64_t profile_key_at(uint64_t key, uint32_t line);
