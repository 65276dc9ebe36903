/* Reads one run's results from the database. */
#pragma once

#include "model/coverage.h"
#include "store/db/sql.h"

/* `root` says where the sources are now, and `lender` is another run that outlives this one and lends it the
 * texts and items that they share; both may be NULL. Free the coverage also after a failure. */
bool coverage_read(struct database *database, int64_t run, const char *root, const struct coverage *lender,
                   struct coverage *coverage, struct error *error);

/* Reads only the run's description, its problems and its files' names. */
bool coverage_read_outline(struct database *database, int64_t run, struct coverage *coverage,
                           struct error *error);

/* For a file of an outline. */
void coverage_read_text(struct database *database, struct coverage *coverage, struct covered_file *file);

/* Fills in the files' levels. */
bool coverage_read_levels(struct database *database, struct coverage *coverage, struct error *error);

/* Fills in `plain_kernels`. */
bool coverage_read_plain_kernels(struct database *database, struct coverage *coverage, struct error *error);

/* From a stored state in `column`, and the text of its cause in the next. */
struct result coverage_result_of_row(struct coverage *coverage, sqlite3_stmt *row, int column);
