/* A run's line counts, remembered so that a chart over a year of runs need not count them again. */
#pragma once

#include "store/db/sql.h"

enum { TOTALS_EITHER_SIDE = 2 };

struct line_totals {
  int64_t covered, missed, unmeasured;
};

/* Fills in totals[SIDE_DEVICE], totals[SIDE_HOST] and totals[TOTALS_EITHER_SIDE]. Outside a transaction it
 * remembers them if it can. */
bool line_totals_of_run(struct database *database, int64_t run, struct line_totals totals[3],
                        struct error *error);
