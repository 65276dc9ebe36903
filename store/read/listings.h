/* The rows of `cucov runs` and `cucov launches`. Each gives a statement for sql_next, or NULL after a
 * failure. A brief listing is for people, and a full one for scripts. */
#pragma once

#include "store/db/sql.h"

/* A `run` of 0 lists them all, oldest first. */
sqlite3_stmt *listing_runs(struct database *database, int64_t run, bool brief);

/* What is NULL or 0 lets everything through. What matches nothing is a failure that lists what exists. */
struct launch_choice {
  const char *test, *kernel, *arch;
  int64_t launch;
};

sqlite3_stmt *listing_launches(struct database *database, int64_t run, const struct launch_choice *choice,
                               bool brief);

/* 0, and a failure, if there is no such launch. */
int64_t listing_run_of_launch(struct database *database, int64_t launch);

bool listing_detail_was_pruned(struct database *database, int64_t run);

/* Records that no `kind` matches the pattern, with the names in the first column of `row`. */
void listing_fail_no_match(struct database *database, const char *kind, const char *pattern,
                           sqlite3_stmt *row);
