/* The folders that hold a run's files. */
#pragma once

#include "common/span.h"
#include "model/totals.h"

struct folder {
  struct span path;   /* ends in a slash */
  struct items items; /* of all files in it and below it */
  size_t file_count;
};

typedef LIST(struct folder) folder_list;

/* By path, so each comes before those inside it. Left out are those with fewer than two files, those that
 * hold just one folder, and one that holds everything. The caller frees the list. */
folder_list folders_of(const struct coverage *coverage);
