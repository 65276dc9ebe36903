/* Taking one shard into the database, exactly once, whoever tries and whenever they are killed.
 *
 * The process's row records how many bytes of its shard were taken in, in the same transaction as the rest.
 * The file is deleted only after that, and only if nothing more can be written to it. A shard that has grown
 * since is taken in again, and replaces what the process had. */
#pragma once

#include "store/db/sql.h"
#include "store/shard/writer.h"

enum import_result {
  IMPORT_DONE,
  IMPORT_BAD_SHARD,       /* what could be read was taken in, and the file is kept */
  IMPORT_UNREAD,          /* nothing of it could be read now, and the file is kept */
  IMPORT_DATABASE_FAILED, /* nothing changed */
};

enum import_result shard_import(struct database *database, const char *path, struct error *error);

/* Stores the small shards of dead processes among these in one transaction, which is far quicker than one for
 * each. shard_import must still follow, and does whatever this could not. */
void shards_store_together(struct database *database, char *const *paths, size_t count);

/* Calls `visit` for each file whose path goes on after the prefix, with that ending, until it gives false. */
void shard_files_visit(const char *prefix, bool (*visit)(void *context, const char *path, const char *ending),
                       void *context);

/* Ends this process's shard, takes it in with a bounded wait for the database's lock, and frees it. After a
 * failure, as when the database has another format, the file stays for the next cucov command. */
bool shard_finish(struct shard *shard, struct error *error);
