/* Joins a call, CUPTI's record of it and its ring entries into a launch, and writes that to the shard. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct record {
  const char *name;
  uint64_t grid_id, start_ns, end_ns; /* the times are 0 if its end was not seen */
  uint32_t correlation, context_id, stream;
  uint32_t grid[3], block[3];
  bool in_graph;
};

/* The rings must have been read thoroughly since the record was made. One that is not `delivered` was seen in
 * a buffer that CUPTI still holds, and will come again. */
void launches_add_record(const struct record *record, bool delivered);

/* The ring holds the mark of a call's end. */
void launches_note_end(uint32_t correlation, uint64_t position);

/* Writes the launches that waited for such a mark, once all before it has been read. */
void launches_write_ended(void);

/* Counts one more of the drain thread's rounds for each call. */
void launches_age(void);

/* CUPTI has delivered all that it would. A fetch `is_regular` if time called for it, and not a backlog. */
void launches_note_fetch(bool is_regular);

/* Against a kill: writes provisional rows for the calls that have waited a whole round, or for `all`. */
void launches_secure(bool all);

/* A kernel that hangs has no record, unless CUPTI is forced to give it up, and every running kernel's times
 * with it. Call this when all other records have been seen. True if forcing is the only way to tell whose
 * bits wait. */
bool launches_identify_stuck(void);

/* Whether a record is awaited; whether one has been for long. */
bool launches_are_pending(void);
bool launches_are_overdue(void);

void launches_finish(void);
