/* Reads who covered what from the database. */
#pragma once

#include "model/activity.h"
#include "store/read/coverage.h"
#include "store/read/filter.h"

/* Each level adds to the one before. */
enum activity_detail { ACTIVITY_TEST_NAMES, ACTIVITY_TESTS, ACTIVITY_LAUNCHES };

/* Where the filter picks launches, a test has the hits of those alone. A filter that lets nothing through is
 * an error that lists what exists. Free the activity also after a failure. */
bool activity_read(struct database *database, const struct coverage *coverage,
                   const struct launch_filter *filter, enum activity_detail detail, struct activity *activity,
                   struct error *error);

/* All tests, with only those of their hits that `wanted` marks. */
bool activity_read_tests(struct database *database, const struct coverage *coverage, const bool *wanted,
                         struct activity *activity, struct error *error);

/* Makes unmeasured what the run built only for other architectures. */
bool coverage_keep_arch(struct database *database, struct coverage *coverage, const char *arch,
                        struct error *error);

/* Adds what only a choice of tests needs. */
bool activity_read_for_choice(struct database *database, const struct coverage *coverage,
                              struct activity *activity, struct error *error);
