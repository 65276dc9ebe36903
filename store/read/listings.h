/* The rows of `cucov runs` and `cucov launches`. Each gives a statement for sql_next, or NULL after a
 * failure. A brief listing is for people, and a full one for scripts. */
#pragma once

#include "store/read/filter.h"

/* A `run` of 0 lists them all, oldest first. */
sqlite3_stmt *listing_runs(struct database *database, int64_t run, bool brief);

sqlite3_stmt *listing_launches(struct database *database, int64_t run, const struct launch_filter *filter,
                               bool brief, bool full_names);

bool listing_detail_was_pruned(struct database *database, int64_t run);
