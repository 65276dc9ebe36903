/* Adding units to a run that none of its processes loaded. */
#pragma once

#include "common/binary/notes.h"
#include "store/db/observer.h"
#include "store/runs/runs.h"

struct binary_units {
  const char *path; /* for messages */
  const struct notes_blob *units;
  size_t count;
};

struct addition {
  const char *wanted;                /* the run, as for run_find */
  const struct run_start *first_run; /* stands in for that, unless it is NULL */
  LIST(struct binary_units) binaries;
  int64_t run; /* these two are results */
  size_t new_units;
};

/* All or nothing. Their code is missed, or unmeasured if no GPU of the run would have run that target. What a
 * process says of a unit, earlier or later, prevails. */
bool add_binaries(struct database *database, struct addition *addition, const struct observer *observer,
                  struct error *error);
