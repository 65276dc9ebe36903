/* Opening a database. A file that is not ours, or is from a newer cucov, is an error and stays as it is. */
#pragma once

#include "store/db/sql.h"

enum database_mode {
  /* One of an older format stays as it is: the connection is to an upgraded temporary copy. */
  DATABASE_READ = 0,
  DATABASE_MAY_CREATE = 1,
  DATABASE_UPGRADE = 2,
  DATABASE_WRITE = DATABASE_MAY_CREATE | DATABASE_UPGRADE,
  /* An older format is an error, since an older cucov may still be using the file. */
  DATABASE_COLLECT = DATABASE_MAY_CREATE | 4,
};

/* It leaves shards alone: see store/import/pending.h. NULL after a failure. */
struct database *database_open(const char *path, enum database_mode mode, struct error *error);
void database_close(struct database *database); /* takes NULL */

/* True if the file is a database that this cucov reads, or is not there and `mode` may create it. It never
 * waits for a lock. */
bool database_is_usable(const char *path, enum database_mode mode, struct error *error);

/* What a value of CUCOV_LOCK_WAIT asks for. NULL, or what is no number of seconds, gives the default. */
double database_lock_wait_ms(const char *text);
