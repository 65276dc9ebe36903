/* The program's launch calls whose records have not all come, and which of them may still be running. */
#pragma once

#include "collector/base/index.h"
#include "collector/base/test_names.h"
#include "collector/log/event_queue.h"
#include "collector/log/journal.h"

struct call {
  struct member member;
  struct event event;
  uint64_t fence, next_fence; /* a replay's entries lie between these positions */
  uint32_t next_replay;       /* one that starts at this one's end mark, or 0 */
  struct launch *launches;    /* see launches.c */
  uint64_t saved_state;       /* likewise */
  unsigned age;               /* in the drain thread's rounds */
  unsigned fetches;           /* of CUPTI's records, since it ended */
  bool has_record, has_end_mark, has_ended, was_forced, has_left_queue;

  /* While it may be running, it is in a queue: the calls of one thread in one stream. */
  struct stream_queue *queue;
  struct call *earlier, *later;
  uint64_t awaited; /* as in struct queue_tail */
};

/* True if there were events. */
bool calls_take_events(void);

/* Events of waits are set aside until the rings have been read. */
size_t calls_count_waits(void);
void calls_apply_waits(size_t count);

struct call *calls_find(uint32_t correlation, uint32_t context_id);

/* The kernel launches, or the replays. */
const struct index *calls_of_kind(enum event_kind kind);

#define EACH_CALL(call)                                       \
  for (int kind = EVENT_KERNEL; kind <= EVENT_REPLAY; kind++) \
    EACH_MEMBER(struct call, call, calls_of_kind(kind))

void call_note_ended(struct call *call);
void call_stop_running(struct call *call);
void call_destroy(struct call *call);

void calls_note_fence(uint32_t correlation, uint64_t position);
void calls_note_end_mark(uint32_t correlation, uint64_t position);
void calls_report_unattributed(void);
void calls_note_drop(const struct channel *channel);
void calls_note_all_ended(const struct channel *channel);

/* A new context may get the old one's handles, and waiting for it says nothing of the old one's calls. */
void calls_note_context_gone(const struct channel *channel);

/* A launch that has started shows that those before it in its queue have ended. */
void calls_infer_ends(bool (*has_started)(const struct call *));

/* Whether CUPTI's records would tell more than the journal does: of a call's end, or of a replay's kernels.
 */
bool calls_lack_records(void);

bool calls_are_running(const struct channel *channel);

/* The intervals in which a kernel that is logging now may have been launched. */
struct intervals calls_intervals(const struct channel *channel);
