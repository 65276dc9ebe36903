/* A forked child's shard has only the ids of the notes that its ancestors wrote. Those are in the database or
 * still in the ancestors' shards, which cannot go while the caller holds a transaction. */
#pragma once

#include "store/db/sql.h"
#include "store/shard/facts.h"

/* It starts as {.database = ..., .child = ...}. */
struct ancestors {
  struct database *database;
  const struct shard_facts *child;
  bool are_read;
  LIST(struct shard_facts) shards;
  struct map notes; /* id -> the struct notes_blob in one of those */
};

/* Like unit_id. */
int64_t ancestors_unit_id(struct ancestors *ancestors, uint64_t notes_id, struct error *unreadable);

void ancestors_free(struct ancestors *ancestors);
