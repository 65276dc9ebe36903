/* The runs that a run is compared with: those before it that ended well and have its branch and its labels.
 */
#pragma once

#include "store/db/observer.h"
#include "store/read/coverage.h"
#include "store/read/line_totals.h"

enum { HISTORY_MOST_RUNS = 400 };

struct history_point {
  int64_t run;
  const char *name, *started_at;
  struct tally lines[SIDE_VIEWS];
};

struct history {
  LIST(struct history_point) points; /* the run itself, then ever earlier ones */
  bool capped;
  allocations owned;
};

/* `*earlier` is 0 if there is none. */
bool history_run_before(struct database *database, int64_t run, int64_t *earlier, struct error *error);

/* Like history_run_before, but a label of the earlier run may have further values, as merging joins them. */
bool history_run_with_all_jobs(struct database *database, int64_t run, int64_t *earlier, struct error *error);

/* For `select`. The ids are 0 if there is no such run. */
struct run_extent {
  bool is_part;   /* it is known to have left tests out */
  int64_t wider;  /* an earlier run, whose further tests are likely to exist still */
  int64_t before; /* the one just before it, whatever that is */
};

bool history_extent(struct database *database, int64_t run, struct run_extent *extent, struct error *error);

/* Free the history also after a failure. */
bool history_read(struct database *database, const struct run *run, struct history *history,
                  const struct observer *observer, struct error *error);
void history_free(struct history *history);
