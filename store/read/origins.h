/* What a run tells of the shards and processes that it came from. */
#pragma once

#include "store/read/activity.h"

/* Like history_run_before, but a label of the earlier run may have further values, as merging joins them. */
bool origins_run_with_all_shards(struct database *database, int64_t run, int64_t *earlier,
                                 struct error *error);

/* A process that started under the name of `around` went on to name `test`. */
struct nesting {
  const struct test *around, *test;
};
typedef LIST(struct nesting) nesting_list;

/* Those with the same `around` come together. */
bool origins_nestings(struct database *database, int64_t run, const struct activity *activity,
                      nesting_list *nestings, struct error *error);
