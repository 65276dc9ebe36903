/* Reads the kernels that were compiled, and what became of each. */
#pragma once

#include "model/kernels.h"
#include "store/db/sql.h"
#include "store/read/filter.h"

/* Fills in `kernels`, for the code that narrowing has left, and counts the launches that pass the filter. */
bool kernels_read(struct database *database, struct coverage *coverage, const struct launch_filter *filter,
                  struct error *error);

/* After that, fills in each one's `missed_lines`. */
bool kernels_read_missed_lines(struct database *database, struct coverage *coverage,
                               const struct launch_filter *filter, struct error *error);

/* Likewise its `tests`. */
bool kernels_read_tests(struct database *database, struct coverage *coverage, struct error *error);
