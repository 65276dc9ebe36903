/* Finding and starting runs. */
#pragma once

#include "store/db/sql.h"

/* `wanted` is a name, else an id; NULL means the run started last. The error lists the runs that exist. */
bool run_find(struct database *database, const char *wanted, int64_t *run, struct error *error);

struct run_start {
  const char *name;
  int64_t started_ns;
  const char *git_commit, *git_branch; /* NULL or "" if unknown */
  int git_dirty;                       /* -1 if unknown */
};

/* The id of the run of that name, which is made if need be. For use inside a transaction. */
int64_t run_join(struct database *database, const struct run_start *start);

bool runs_exist(struct database *database);

/* Joins the run and sets its labels, each KEY=VALUE, in a transaction of its own. */
bool run_record(struct database *database, const struct run_start *start, const char *const *labels,
                size_t label_count, struct error *error);

/* Undoes run_record, if it can, for a run that only jobs were added to. Those stay, with no run. */
void run_forget_empty(struct database *database, const char *name);

/* Records, if it can, a problem that fails the run's gates. */
void run_add_failure(struct database *database, int64_t run, const char *kind, const char *message);
