/* Where the program's threads leave word of their calls. It has a lock of its own, held only for a copy, so
 * that a launch never waits for the collector's work. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/list.h"

enum event_kind {
  EVENT_KERNEL,
  EVENT_REPLAY,  /* of a graph */
  EVENT_REFUSED, /* the driver turned down the call with this correlation id */
  EVENT_WAITED,  /* the thread's calls have ended: those in `stream` or, if that is 0, in all of `context` */
};

struct event {
  enum event_kind kind;
  uint32_t correlation;
  uint32_t part;        /* the context's id, if one call launched in several; else 0 */
  uint32_t previous;    /* the correlation id of the same graph's last launch, or 0 */
  uint32_t context_id;  /* CUPTI's, for a replay */
  uint32_t fences;      /* that go with a replay; 0 if its queue had no room for them */
  uint32_t extra_nodes; /* whose records take room in that queue */
  uint32_t thread, interval;
  uint64_t sequence;         /* events_post sets `slot`, the two before this, and this unless it is set */
  struct journal_call *slot; /* may be NULL */
  uint64_t context, stream;
  struct channel *channel;
  struct kernel_name *name;
  uint32_t grid[3], block[3];
  bool has_end_mark;     /* a kernel of ours follows it, and marks the ring */
  bool starts_early;     /* its first mark in the ring may come before the launch ahead of it has ended */
  bool is_untellable;    /* its entries cannot be told from those of another replay */
  bool is_unrecorded;    /* CUPTI records none of the replay's kernels */
  bool may_start_graphs; /* from the device, with no fence */
};

typedef LIST(struct event) event_list;

/* False if it found no room. */
bool events_post(struct event *event);

/* The program's CUDA event now follows this thread's calls in `stream` or, if that is 0, none. */
void events_note_marker(const void *marker, uint64_t stream);

/* Posts a wait for those calls, if they are this thread's: another's may have been marked since the wait. */
void events_post_reached(const void *marker);

/* Swaps the events into an empty list. If some found no room, `*lost_since` gets the first one's interval. */
bool events_take(event_list *events, uint32_t *lost_since);
