/* The shards that wait beside a database: those of processes that died, met a lock, or still run. */
#pragma once

#include "store/sql.h"

bool pending_exist(const char *database);

enum pending_choice {
  PENDING_ALL,
  PENDING_BUT_RUNNING, /* leaves those of processes that are seen to live, and so will merge their own */
};

/* Complains of each one that it cannot take in, and then is false. Those stay for the next try. */
bool pending_take_in(struct database *database, enum pending_choice choice);
