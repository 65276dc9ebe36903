/* What a run's labels and commands tell of the shards and processes that it came from. */
#pragma once

#include "store/read_activity.h"

/* Like history_run_before, but a label of the earlier run may have further values, as merging joins them. */
bool origins_run_with_all_shards(struct database *database, int64_t run, int64_t *earlier,
                                 struct error *error);

/* Sets `by_default[i]` if test i has the name that one of the run's processes gives its work by default. */
bool origins_default_tests(struct database *database, int64_t run, const struct activity *activity,
                           bool *by_default, struct error *error);
