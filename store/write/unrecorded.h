/* A process that cannot start a shard leaves an empty file, DATABASE.shard-unrecorded-HASH, which fits even
 * on a full disk. The hash is that of its run's name. The next cucov command turns it into a problem. */
#pragma once

#include "store/write/import.h"

#define UNRECORDED_INFIX "unrecorded-"

/* The collector runs this, so it never exits or prints. */
void unrecorded_leave(const char *database, const char *run);

/* The file is kept, with IMPORT_BAD_SHARD, until the database has its run. */
enum import_result unrecorded_import(struct database *database, const char *path, struct error *error);
