/* Versions of source files: which one is on disk, and which of a run's is the newest. */
#pragma once

#include "common/buffer.h"
#include "store/db/sql.h"

/* Reads `path`, from below `folder` unless that is "", and is true if its contents have this hash. */
bool file_version_read(const char *folder, const char *path, uint64_t hash, struct buffer *contents);

/* Notes carry no time, since builds are reproducible. So where a run has several versions of a path, the
 * newest is the one that is now where it was built, or else the one whose program started last. */
void file_versions_choose_newest(struct database *database, int64_t run);
