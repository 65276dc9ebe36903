/* What this process writes: its shard, and the problems that it met. */
#pragma once

#include "collector/base/environment.h"
#include "collector/base/lock.h"

/* Opens the shard. After a failure, which is printed, nothing is collected. */
bool output_start(const struct environment *process);

/* The shard, or NULL if there can be none. After a fork, this opens a new one. */
struct shard *output_shard(void);
bool output_is_open(void);

/* Until the next output_shard it counts as not open, and output_finish deletes it. */
void output_mark_blank(void);

/* Counts the shards opened so far. What an earlier one was told must be told again. */
unsigned output_generation(void);

bool output_is_failing(void); /* the last write did */

/* Writes keep failing, so only what has a bounded size may be added. */
bool output_is_congested(void);

bool output_flush(void); /* false if something is left unwritten */
void output_flush_facts(void);
void output_flush_if_large(void);
void output_finish(void); /* nothing is recorded afterwards */

/* Opens the child's shard now if it `needs_shard`, or else when it is used. False if the child stays a guest.
 */
bool output_after_fork(bool needs_shard);
bool output_was_forked(void);

/* A guest is a child that still has its parent's shard: it could open none, or came of a bare clone. Its host
 * probes set the parent's mirrors, and it may call only these two, which need no lock. */
bool output_is_guest(void);
void output_note_lost_guest(void);

enum severity {
  PROBLEM_NOTED,
  PROBLEM_PRINTED,    /* also on standard error */
  PROBLEM_INCOMPLETE, /* printed, and fails gates */
};

/* Equal problems are recorded once. */
void problem(enum severity severity, const char *kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

void problem_out_of_memory(void);
