/* A run's line counts, remembered so that a chart over a year of runs need not count them again. */
#pragma once

#include "model/totals.h"
#include "store/db/sql.h"

/* Leaves `no_code` at 0. Outside a transaction it remembers the counts if it can. */
bool line_totals_of_run(struct database *database, int64_t run, struct tally totals[SIDE_VIEWS],
                        struct error *error);
