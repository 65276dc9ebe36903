/* The shards that wait beside a database: those of processes that died, met a lock, or still run. */
#pragma once

#include "store/db/database.h"
#include "store/db/observer.h"

bool pending_exist(const char *database);

/* Shards with no database beside them are reason to make one. */
enum database_mode pending_mode(const char *database, enum database_mode mode);

enum pending_choice {
  PENDING_ALL,
  PENDING_BUT_RUNNING, /* leaves those of processes that are seen to live, and so will merge their own */
};

enum pending_result { PENDING_TAKEN, PENDING_BAD_SHARD, PENDING_DATABASE_FAILED };

/* Warns of each one that it cannot take in. Those stay for the next try. */
enum pending_result pending_take_in(struct database *database, enum pending_choice choice,
                                    const struct observer *observer);
