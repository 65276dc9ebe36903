/* Versions of source files: which of a run's is the newest. */
#pragma once

#include "store/db/sql.h"

/* Notes carry no time, since builds are reproducible. So where a run has several versions of a path, the
 * newest is the one that is now where it was built, or else the one whose program started last. */
void file_versions_choose_newest(struct database *database, int64_t run);
