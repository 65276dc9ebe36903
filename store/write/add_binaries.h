/* Adding units to a run that none of its processes loaded, inside a transaction. */
#pragma once

#include "store/write/rollups.h"

struct unloaded {
  struct rollups rollups;
  struct buffer capabilities; /* int, of the run's GPUs */
  int64_t device_cause;       /* of all device code, in a run that had no GPU */
  size_t added;               /* units that the run lacked */
};

void unloaded_begin(struct unloaded *unloaded, struct database *database, int64_t run);

/* Takes the units of one binary. Their code is missed, or unmeasured if no GPU of the run would have run that
 * target. What a process says of a unit, earlier or later, prevails. `path` is for messages. */
void unloaded_add(struct unloaded *unloaded, const char *path, const struct notes_blob *units, size_t count);

void unloaded_end(struct unloaded *unloaded);
