/* This process's shard, and the lock that guards all that leads to it.
 *
 * Whoever holds the lock calls neither CUDA, CUPTI nor dlopen, so that their callbacks and constructors can
 * take it. Functions of the collector need it unless their header says otherwise. */
#pragma once

#include "collector/base/environment.h"

void results_lock(void);
bool results_try_lock(void);
void results_unlock(void);
bool results_are_locked_here(void);

/* Opens the shard. After a failure, which is printed, nothing is collected. */
bool results_start(const struct process *process);

/* The shard, or NULL if there can be none. After a fork, this opens a new one. */
struct shard *results_shard(void);
bool results_are_open(void);

/* Counts the shards opened so far. What an earlier one was told must be told again. */
unsigned results_generation(void);

/* Writes keep failing, so only what has a bounded size may be added. */
bool results_are_congested(void);

void results_flush(void);
void results_flush_if_large(void);
void results_finish(void); /* nothing is recorded afterwards */
void results_after_fork(void);
bool results_were_forked(void);

enum severity {
  PROBLEM_NOTED,
  PROBLEM_PRINTED,    /* also on standard error */
  PROBLEM_INCOMPLETE, /* printed, and fails gates */
};

/* Equal problems are recorded once. */
void problem(enum severity severity, const char *kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

void problem_out_of_memory(void);

/* For callers that do not hold the lock. */
#define WITH_RESULTS(statement) \
  do {                          \
    results_lock();             \
    statement;                  \
    results_unlock();           \
  } while (0)
