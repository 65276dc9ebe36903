/* The journal holds the launch calls and ring entries whose rows are not in a batch yet, each in a slot of a
 * room. If the process dies, store/import/recover.h makes the rows. Numbers are the shard's. */
#pragma once

#include "device/marks.h"
#include "store/journal/ring.h"

#define NO_POSITION UINT64_MAX

/* Each slot starts with `until`. It counts while the shard's whole batches reach no further than that: so
 * never if it is 0, and until its results are written if it is the shard's size when they were added. */
#define SLOT_IN_USE UINT64_MAX

enum slot_kind { SLOT_CALL, SLOT_ENTRY };

struct journal_call {
  uint64_t until;
  uint64_t sequence, context, stream;
  uint64_t start, end; /* its entries lie between these positions, which are NO_POSITION until known */
  uint64_t grid_id;    /* from CUPTI's record of a kernel; else 0 */
  uint64_t least_grid_id;
  uint32_t ring, thread, correlation, test, kernel, device, grid[3], block[3];
  /* These are as in struct event. */
  uint8_t is_replay, starts_early, is_untellable;
  uint8_t has_fence, has_ended;
  uint8_t is_wait; /* for the thread's calls before `sequence`: those in `stream` or, if that is 0, in
                      `context` */
};

struct journal_entry {
  uint64_t until;
  struct logged logged;
  uint64_t ring;
};

/* For an entry with CUCOV_FENCE_WORD and the call's correlation id. */
static inline void journal_note_mark(struct journal_call *call, enum mark mark, uint64_t position) {
  if (mark == MARK_REPLAY) {
    call->start = position;
    call->has_fence = true;
  } else {
    call->end = position;
    call->has_ended = true;
  }
}

/* A launch's `order`. The nodes of a replay go by their grid ids, and a kernel has 0 there. */
enum { NODE_BITS = 24, LAST_NODE = (1 << NODE_BITS) - 1 };
static inline uint64_t launch_order(uint64_t sequence, uint64_t node) {
  return sequence << NODE_BITS | (node & LAST_NODE);
}

/* What the calls of a queue wait for: a kernel launch's sequence number plus 1, or 0. A replay is no single
 * launch. */
struct queue_tail {
  uint64_t awaited_by_last, awaited_by_next;
};

/* Gives what the call waits for. One that starts early needs only the start of the one before. */
static inline uint64_t queue_tail_add(struct queue_tail *tail, uint64_t sequence, bool is_replay,
                                      bool starts_early) {
  if (!starts_early) tail->awaited_by_last = tail->awaited_by_next;
  tail->awaited_by_next = is_replay ? tail->awaited_by_last : sequence + 1;
  return tail->awaited_by_last;
}

/* The `behind` of struct shard_launch. */
static inline uint64_t launch_behind(uint64_t order, uint64_t awaited) {
  return awaited && launch_order(awaited - 1, 0) < order ? order - launch_order(awaited - 1, 0) : 0;
}
