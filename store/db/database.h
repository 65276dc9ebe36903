/* Opening a database. A file that is not ours, or is from a newer cucov, is an error and stays as it is. */
#pragma once

#include "store/db/sql.h"

enum database_mode { DATABASE_EXISTING, DATABASE_CREATE };

/* Brings an older format up to date. It leaves shards alone: see store/write/pending.h. NULL after a failure.
 */
struct database *database_open(const char *path, enum database_mode mode, struct error *error);
void database_close(struct database *database); /* takes NULL */

/* True if nothing is at `path`, or a database that this cucov can write. It takes no lock, so it never waits.
 */
bool database_is_usable(const char *path, struct error *error);
