/* Picking among a run's launches, as --test, --kernel, --arch and --launch do. */
#pragma once

#include "store/db/sql.h"

/* What is NULL or 0 lets everything through. */
struct launch_filter {
  const char *test, *kernel, *arch;
  int64_t launch;
};

/* Whether the filter picks launches, which leaves out the host's work, and not whole tests. */
bool filter_picks_launches(const struct launch_filter *filter);

enum filter_field { FILTER_TEST, FILTER_KERNEL, FILTER_ARCH };

/* The run's names that match, sorted, for sql_next; a test's row also says whether it is inexact. A pattern
 * that matches none is a failure that lists what exists. From then on, SQL has short_name(). */
sqlite3_stmt *filter_names(struct database *database, int64_t run, enum filter_field field,
                           const char *pattern);

bool launch_run(struct database *database, int64_t launch, int64_t *run, struct error *error);
