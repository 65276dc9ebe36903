/* SQL that a user typed. */
#pragma once

#include "store/db/sql.h"

/* Prepares one statement that changes nothing, here or in any other file; the connection is read-only from
 * then on. The caller finalizes it. NULL after a failure. */
sqlite3_stmt *query_prepare(struct database *database, const char *text);

/* The place of the parameter :run, which is the only one allowed; 0 if the query has none. */
int query_run_parameter(sqlite3_stmt *query);
