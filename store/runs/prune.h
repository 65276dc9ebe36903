/* Dropping old runs, or only their launches, with all that nothing else needs. Live runs stay. */
#pragma once

#include "common/buffer.h"
#include "store/db/sql.h"

struct prune_plan {
  int64_t run;           /* the one to drop; if it is 0, all go but those that the next two keep */
  int64_t keep_latest;   /* a number of runs */
  int64_t keep_since_ns; /* since 1970 */
  bool only_detail;      /* coverage, and the launch counts of tests and kernels, stay */
  bool dry_run;
};

/* All or nothing. `names` gets the names of the runs that it applied to, oldest first, each with its NUL. */
bool prune_database(struct database *database, const struct prune_plan *plan, struct buffer *names,
                    struct error *error);

/* Gives unused space back to the file system. It rewrites the file, and needs room for a copy. */
bool prune_shrink(struct database *database, struct error *error);
