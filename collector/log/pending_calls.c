#include "collector/log/pending_calls.h"

#include <string.h>

#include "collector/base/output.h"
#include "collector/log/channels.h"

struct stream_queue {
  struct member member;
  struct call *first, *last;
  struct queue_tail tail;
};

static struct {
  struct index calls[2]; /* by EVENT_KERNEL and EVENT_REPLAY */
  struct index queues;
  event_list waits;
  LIST(struct call *) waited; /* the calls that the waits being applied have ended */
} state;

struct call *calls_find(uint32_t correlation, uint32_t context_id) {
  struct call *call = index_find(&state.calls[EVENT_KERNEL], KEY(correlation, 0));
  if (!call) call = index_find(&state.calls[EVENT_REPLAY], KEY(correlation, 0));
  return call ? call : index_find(&state.calls[EVENT_KERNEL], KEY(correlation, context_id));
}

const struct index *calls_of_kind(enum event_kind kind) {
  return &state.calls[kind];
}

static void join_queue(struct call *call) {
  struct stream_queue *queue =
      index_obtain(&state.queues, KEY(call->event.thread, call->event.stream), sizeof *queue);
  if (!queue) return;
  call->queue = queue;
  call->earlier = queue->last;
  call->awaited = queue_tail_add(&queue->tail, call->event.sequence, call->event.kind == EVENT_REPLAY,
                                 call->event.starts_early);
  *(queue->last ? &queue->last->later : &queue->first) = call;
  queue->last = call;
}

void call_note_ended(struct call *call) {
  call->has_ended = true;
  if (call->event.slot) call->event.slot->has_ended = true;
}

void call_stop_running(struct call *call) {
  struct stream_queue *queue = call->queue;
  if (!queue) return;
  *(call->earlier ? &call->earlier->later : &queue->first) = call->later;
  *(call->later ? &call->later->earlier : &queue->last) = call->earlier;
  call->queue = NULL;
  call->earlier = call->later = NULL;
  if (!queue->first) index_destroy(&state.queues, queue);
}

static bool is_unfenced(const struct call *call) {
  return call->event.kind == EVENT_REPLAY && !call->event.fences;
}

/* Its kernels run at no known place in the ring, so no replay can pass for the only one that is open. */
enum { UNFENCED_WEIGHT = 2 };

static struct call *find_replay(uint32_t correlation) {
  return index_find(&state.calls[EVENT_REPLAY], KEY(correlation, 0));
}

void calls_report_unattributed(void) {
  problem(
      PROBLEM_NOTED, "graph-unattributed",
      "launches of a graph have no bits of their own or are not listed, since it spans contexts, can be "
      "launched from the device, or found the launch log or its stream's queue full; they count for the run");
}

static void add_unfenced(struct call *replay) {
  struct call *previous = find_replay(replay->event.previous);
  if (previous && !previous->event.starts_early) previous->event.is_untellable = true; /* nothing bounds it */
  replay->event.channel->open_replays += UNFENCED_WEIGHT;
  replay->has_record = replay->event.is_unrecorded;
  if (replay->event.is_unrecorded) calls_report_unattributed();
  tests_mark_inexact(one_interval(replay->event.interval));
}

/* It has no fence before it, and its entries follow the end mark of its graph's last replay. */
static void add_early_start(struct call *replay) {
  struct call *previous = find_replay(replay->event.previous);
  if (previous && previous->event.starts_early && previous->next_fence == NO_POSITION)
    previous->next_replay = replay->event.correlation;
  else
    replay->fence = replay->event.channel->latest_mark;
}

static void leave_driver_queue(struct call *call) {
  if (call->has_left_queue) return;
  call->has_left_queue = true;
  call->event.channel->waiting_fences -= call->event.fences;
  call->event.channel->waiting_nodes -= call->event.extra_nodes;
}

void call_destroy(struct call *call) {
  if (is_unfenced(call)) call->event.channel->open_replays -= UNFENCED_WEIGHT;
  if (call->event.fences) leave_driver_queue(call);
  call_stop_running(call);
  journal_release(SLOT_CALL, call->event.slot, false);
  index_destroy(&state.calls[call->event.kind], call);
}

/* Ends a call and those before it in its queue, which may go with them. */
static void end_through(struct call *call) {
  for (struct call *earlier; call; call = earlier) {
    earlier = call->earlier;
    call_note_ended(call);
    call_stop_running(call);
  }
}

static void add_call(const struct event *event) {
  struct call *call =
      index_create(&state.calls[event->kind], KEY(event->correlation, event->part), sizeof *call);
  if (!call) {
    problem_out_of_memory();
    return;
  }
  call->event = *event;
  call->fence = call->next_fence = NO_POSITION;
  join_queue(call);
  if (is_unfenced(call)) add_unfenced(call);
  if (event->kind == EVENT_REPLAY && event->starts_early) add_early_start(call);
  if (event->may_start_graphs) {
    tests_mark_inexact(one_interval(event->interval));
    problem(PROBLEM_NOTED, "device-graph",
            "graphs can be launched from the device; such launches are not listed, and count for the run");
  }
  if (event->interval > event->channel->newest_interval) event->channel->newest_interval = event->interval;
}

/* A refused replay stays, since its fence bounds the entries of the one before. */
static void refuse(const struct event *event) {
  struct call *call = calls_find(event->correlation, event->part);
  if (!call || call->launches) return;
  call->has_record = call->has_ended = true;
  journal_release(SLOT_CALL, call->event.slot, true);
  call->event.slot = NULL;
  call_stop_running(call);
  if (call->event.kind == EVENT_KERNEL) call_destroy(call);
}

static void note_lost_events(uint32_t since) {
  tests_mark_inexact((struct intervals){since, tests_interval()});
  EACH_MEMBER(struct call, replay, &state.calls[EVENT_REPLAY])
    replay->event.is_untellable |= replay->next_fence == NO_POSITION;
  problem(
      PROBLEM_NOTED, "launches-lost",
      "the collector fell behind, so some launches are not listed; what they ran still counts for the run");
}

bool calls_take_events(void) {
  static event_list events;
  uint32_t lost_since;
  bool whole = events_take(&events, &lost_since), found = events.count != 0;
  EACH(event, &events) {
    if (event->kind == EVENT_WAITED)
      (void)LIST_TRY_ADD(&state.waits, *event);
    else if (event->kind == EVENT_REFUSED)
      refuse(event);
    else
      add_call(event);
  }
  events.count = 0;
  if (!whole) note_lost_events(lost_since);
  return found;
}

size_t calls_count_waits(void) {
  return state.waits.count;
}

static void end_before(const struct stream_queue *queue, uint64_t sequence) {
  struct call *last = NULL;
  for (struct call *call = queue->first; call && call->event.sequence < sequence; call = call->later) {
    last = call;
    if (call->event.slot) (void)LIST_TRY_ADD(&state.waited, call);
  }
  end_through(last);
}

static void apply_wait(const struct event *wait) {
  if (wait->stream) {
    const struct stream_queue *queue = index_find(&state.queues, KEY(wait->thread, wait->stream));
    if (queue) end_before(queue, wait->sequence);
    return;
  }
  EACH_MEMBER(struct stream_queue, queue, &state.queues) {
    const struct event *first = &queue->first->event;
    if (first->thread == wait->thread && first->context == wait->context) end_before(queue, wait->sequence);
  }
}

/* While another kernel runs, some of a call's entries may lie unread past a hole. */
static void bound_waited(void) {
  EACH(each, &state.waited) {
    const struct event *event = &(*each)->event;
    if (event->slot->end == NO_POSITION && !calls_are_running(event->channel))
      event->slot->end = event->channel->ring.tail;
  }
  state.waited.count = 0;
}

void calls_apply_waits(size_t count) {
  if (!count) return;
  for (size_t i = 0; i < count; i++) {
    apply_wait(&state.waits.items[i]);
    journal_release(SLOT_CALL, state.waits.items[i].slot, true);
  }
  bound_waited();
  state.waits.count -= count;
  memmove(state.waits.items, state.waits.items + count, state.waits.count * sizeof *state.waits.items);
}

static void count_open(const struct call *replay, int change) {
  replay->event.channel->open_replays += change;
  replay->event.channel->open_replay ^= replay->event.correlation;
}

static void note_mark(const struct call *call, enum mark mark, uint64_t position) {
  if (call && call->event.slot) journal_note_mark(call->event.slot, mark, position);
}

void calls_note_end_mark(uint32_t correlation, uint64_t position) {
  note_mark(calls_find(correlation, 0), MARK_CALL, position);
  struct call *replay = find_replay(correlation);
  if (replay && replay->event.starts_early) {
    leave_driver_queue(replay);
    replay->next_fence = position;
    struct call *next = find_replay(replay->next_replay);
    if (next) next->fence = position;
  } else if (replay && replay->fence != NO_POSITION) {
    count_open(replay, -1);
  }
}

void calls_note_fence(uint32_t correlation, uint64_t position) {
  struct call *replay = find_replay(correlation);
  if (!replay) return;
  note_mark(replay, MARK_REPLAY, position);
  replay->fence = position;
  leave_driver_queue(replay);
  if (replay->event.has_end_mark) count_open(replay, 1);
  struct call *previous = find_replay(replay->event.previous);
  if (!previous) return;
  previous->next_fence = position;
  note_mark(previous, MARK_CALL, position);
  previous->has_ended = true;
}

/* What was dropped may have been a fence, and then a replay would take the next one's entries too. */
void calls_note_drop(const struct channel *channel) {
  EACH_MEMBER(struct call, replay, &state.calls[EVENT_REPLAY])
    replay->event.is_untellable |= replay->event.channel == channel && replay->next_fence == NO_POSITION;
}

void calls_note_all_ended(const struct channel *channel) {
  EACH_MEMBER(struct stream_queue, queue, &state.queues)
    if (queue->first->event.channel == channel) end_through(queue->last);
}

void calls_note_context_gone(const struct channel *channel) {
  EACH_CALL(call)
    if (call->event.channel == channel) call_stop_running(call);
}

void calls_infer_ends(bool (*has_started)(const struct call *)) {
  EACH_MEMBER(struct stream_queue, queue, &state.queues) {
    struct call *call = queue->last;
    while (call && (call->event.starts_early || !has_started(call))) call = call->earlier;
    if (call) end_through(call->earlier);
  }
}

bool calls_lack_records(void) {
  const struct call *replay = (const struct call *)state.calls[EVENT_REPLAY].newest;
  return state.queues.count || (replay && !replay->has_record);
}

bool calls_are_running(const struct channel *channel) {
  EACH_MEMBER(struct stream_queue, queue, &state.queues)
    if (queue->last->event.channel == channel) return true;
  return false;
}

struct intervals calls_intervals(const struct channel *channel) {
  struct intervals intervals = one_interval(channel->newest_interval);
  bool has_calls = false;
  EACH_MEMBER(struct stream_queue, queue, &state.queues) {
    if (queue->last->event.channel != channel) continue;
    has_calls = true;
    if (queue->first->event.interval < intervals.first) intervals.first = queue->first->event.interval;
  }
  if (!has_calls) intervals.last = tests_interval();
  return intervals;
}
