/* How the jobs of a run ended. store/shard/marker.h says what a job is. A run with none, as one of format 1
 * or one made with CUDA_INJECTION64_PATH alone, ends with its last process. */
#pragma once

#include "store/db/sql.h"
#include "store/shard/marker.h"

enum { NO_RUN = 0 };

struct job {
  const char *uid; /* tells whether its process lives */
  enum job_state state;
  int64_t first_ns, last_ns; /* when it was heard of */
  const char *ctest_folder;  /* where a plain ctest started; else NULL or "" */
};

/* Adds it to the run, or what is news of it. For use inside a transaction. */
void job_record(struct database *database, int64_t run, const struct job *job);

/* Likewise for the job of a marker, whose run is made if need be. */
void job_record_marker(struct database *database, const struct marker *marker);

/* Notes that it ran only some of the tests. For use inside a transaction. */
void job_mark_part(struct database *database, int64_t run, const char *uid);

/* Looks at the jobs that have not told their end, and records what has become of them. False if it could not
 * record that one did not end well. */
bool jobs_settle(struct database *database);

/* Whether a job or a process of the run may still add to it. */
bool run_is_live(struct database *database, int64_t run);
