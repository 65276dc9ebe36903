#include "collector/log/pending_calls.h"

#include <string.h>

#include "collector/base/list.h"
#include "collector/base/output.h"
#include "collector/log/channels.h"

struct lane {
  struct member member;
  struct call *first, *last;
};

static struct index calls[2]; /* by NOTICE_KERNEL and NOTICE_REPLAY */
static struct index lanes;
static struct buffer waits; /* struct notice */

struct call *calls_find(uint32_t correlation, uint32_t context_id) {
  struct call *call = index_find(&calls[NOTICE_KERNEL], KEY(correlation, 0));
  if (!call) call = index_find(&calls[NOTICE_REPLAY], KEY(correlation, 0));
  return call ? call : index_find(&calls[NOTICE_KERNEL], KEY(correlation, context_id));
}

const struct index *calls_of_kind(enum notice_kind kind) {
  return &calls[kind];
}

static void join_lane(struct call *call) {
  struct lane *lane = index_obtain(&lanes, KEY(call->notice.thread, call->notice.stream), sizeof *lane);
  if (!lane) return;
  call->lane = lane;
  call->earlier = lane->last;
  *(lane->last ? &lane->last->later : &lane->first) = call;
  lane->last = call;
}

void call_stop_running(struct call *call) {
  struct lane *lane = call->lane;
  if (!lane) return;
  *(call->earlier ? &call->earlier->later : &lane->first) = call->later;
  *(call->later ? &call->later->earlier : &lane->last) = call->earlier;
  call->lane = NULL;
  call->earlier = call->later = NULL;
  if (!lane->first) index_destroy(&lanes, lane);
}

static bool is_unfenced(const struct call *call) {
  return call->notice.kind == NOTICE_REPLAY && !call->notice.fences;
}

/* Its kernels run at no known place in the ring, so no replay can pass for the only one that is open. */
enum { UNFENCED_WEIGHT = 2 };

static void add_unfenced(const struct call *replay) {
  struct call *previous = index_find(&calls[NOTICE_REPLAY], KEY(replay->notice.previous, 0));
  if (previous) previous->notice.is_untellable = true; /* nothing bounds its entries */
  replay->notice.channel->open_replays += UNFENCED_WEIGHT;
  tests_mark_inexact(one_turn(replay->notice.turn));
}

void call_destroy(struct call *call) {
  if (is_unfenced(call)) call->notice.channel->open_replays -= UNFENCED_WEIGHT;
  if (call->fence == NO_POSITION) call->notice.channel->waiting_fences -= call->notice.fences;
  call_stop_running(call);
  index_destroy(&calls[call->notice.kind], call);
}

/* Ends a call and those before it in its lane, which may go with them. */
static void end_through(struct call *call) {
  for (struct call *earlier; call; call = earlier) {
    earlier = call->earlier;
    call->has_ended = true;
    call_stop_running(call);
  }
}

static void add_call(const struct notice *notice) {
  struct call *call =
      index_create(&calls[notice->kind], KEY(notice->correlation, notice->part), sizeof *call);
  if (!call) {
    problem_out_of_memory();
    return;
  }
  call->notice = *notice;
  call->fence = call->next_fence = NO_POSITION;
  join_lane(call);
  if (is_unfenced(call)) add_unfenced(call);
  if (notice->may_start_graphs) {
    tests_mark_inexact(one_turn(notice->turn));
    problem(PROBLEM_NOTED, "device-graph",
            "graphs can be launched from the device; such launches are not listed, and count for the run");
  }
  if (notice->turn > notice->channel->newest_turn) notice->channel->newest_turn = notice->turn;
}

/* A refused replay stays, since its fence bounds the entries of the one before. */
static void refuse(const struct notice *notice) {
  struct call *call = calls_find(notice->correlation, notice->part);
  if (!call || call->launches) return;
  call->has_record = call->has_ended = true;
  call_stop_running(call);
  if (call->notice.kind == NOTICE_KERNEL) call_destroy(call);
}

static void note_lost_notices(uint32_t since) {
  tests_mark_inexact((struct turns){since, tests_turn()});
  EACH_MEMBER(struct call, replay, &calls[NOTICE_REPLAY])
    replay->notice.is_untellable |= replay->next_fence == NO_POSITION;
  problem(
      PROBLEM_NOTED, "launches-lost",
      "the collector fell behind, so some launches are not listed; what they ran still counts for the run");
}

bool calls_take_inbox(void) {
  static struct buffer notices;
  uint32_t lost_since;
  bool whole = inbox_take(&notices, &lost_since), found = notices.size != 0;
  EACH_ITEM(struct notice, notice, &notices) {
    if (notice->kind == NOTICE_WAITED)
      list_add(&waits, notice, sizeof *notice);
    else if (notice->kind == NOTICE_REFUSED)
      refuse(notice);
    else
      add_call(notice);
  }
  notices.size = 0;
  if (!whole) note_lost_notices(lost_since);
  return found;
}

size_t calls_count_waits(void) {
  return ITEM_COUNT(struct notice, &waits);
}

static void end_before(const struct lane *lane, uint64_t sequence) {
  struct call *last = NULL;
  for (struct call *call = lane->first; call && call->notice.sequence < sequence; call = call->later)
    last = call;
  end_through(last);
}

static void apply_wait(const struct notice *wait) {
  if (wait->stream) {
    const struct lane *lane = index_find(&lanes, KEY(wait->thread, wait->stream));
    if (lane) end_before(lane, wait->sequence);
    return;
  }
  EACH_MEMBER(struct lane, lane, &lanes) {
    const struct notice *first = &lane->first->notice;
    if (first->thread == wait->thread && first->context == wait->context) end_before(lane, wait->sequence);
  }
}

void calls_apply_waits(size_t count) {
  if (!count) return;
  struct notice *all = ITEMS(struct notice, &waits);
  for (size_t i = 0; i < count; i++) apply_wait(&all[i]);
  waits.size -= count * sizeof *all;
  memmove(all, all + count, waits.size);
}

static void count_open(const struct call *replay, int change) {
  replay->notice.channel->open_replays += change;
  replay->notice.channel->open_replay ^= replay->notice.correlation;
}

void calls_note_end_mark(uint32_t correlation) {
  const struct call *replay = index_find(&calls[NOTICE_REPLAY], KEY(correlation, 0));
  if (replay && replay->fence != NO_POSITION) count_open(replay, -1);
}

void calls_note_fence(uint32_t correlation, uint64_t position) {
  struct call *replay = index_find(&calls[NOTICE_REPLAY], KEY(correlation, 0));
  if (!replay) return;
  replay->fence = position;
  replay->notice.channel->waiting_fences -= replay->notice.fences;
  if (replay->notice.has_end_mark) count_open(replay, 1);
  struct call *previous = index_find(&calls[NOTICE_REPLAY], KEY(replay->notice.previous, 0));
  if (!previous) return;
  previous->next_fence = position;
  previous->has_ended = true;
}

/* What was dropped may have been a fence, and then a replay would take the next one's entries too. */
void calls_note_drop(const struct channel *channel) {
  EACH_MEMBER(struct call, replay, &calls[NOTICE_REPLAY])
    replay->notice.is_untellable |= replay->notice.channel == channel && replay->next_fence == NO_POSITION;
}

void calls_note_all_ended(const struct channel *channel) {
  EACH_MEMBER(struct lane, lane, &lanes)
    if (lane->first->notice.channel == channel) end_through(lane->last);
}

void calls_note_context_gone(const struct channel *channel) {
  for (int kind = NOTICE_KERNEL; kind <= NOTICE_REPLAY; kind++)
    EACH_MEMBER(struct call, call, &calls[kind])
      if (call->notice.channel == channel) call_stop_running(call);
}

void calls_infer_ends(bool (*has_started)(const struct call *)) {
  EACH_MEMBER(struct lane, lane, &lanes) {
    struct call *call = lane->last;
    while (call && (call->notice.starts_early || !has_started(call))) call = call->earlier;
    if (call) end_through(call->earlier);
  }
}

bool calls_are_running(const struct channel *channel) {
  EACH_MEMBER(struct lane, lane, &lanes)
    if (lane->last->notice.channel == channel) return true;
  return false;
}

struct turns calls_turns(const struct channel *channel) {
  struct turns turns = one_turn(channel->newest_turn);
  bool has_calls = false;
  EACH_MEMBER(struct lane, lane, &lanes) {
    if (lane->last->notice.channel != channel) continue;
    has_calls = true;
    if (lane->first->notice.turn < turns.first) turns.first = lane->first->notice.turn;
  }
  if (!has_calls) turns.last = tests_turn();
  return turns;
}
