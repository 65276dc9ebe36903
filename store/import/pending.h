/* What waits beside a database: markers, and the shards of processes that died, met a lock, or still run. */
#pragma once

#include "store/db/database.h"
#include "store/db/observer.h"

bool pending_exist(const char *database);

/* Shards with no database beside them are reason to make one. */
enum database_mode pending_mode(const char *database, enum database_mode mode);

enum pending_choice {
  PENDING_ALL,
  PENDING_BUT_RUNNING, /* leaves those of processes that are seen to live, and so will merge their own */
  PENDING_MARKERS,
};

/* Warns of each one that it cannot take in. Those stay for the next try, and set the database's
 * `lacks_results`. False if the database could not be written. */
bool pending_take_in(struct database *database, enum pending_choice choice, const struct observer *observer);
