#include "collector/log/launches.h"

#include <string.h>

#include "collector/base/driver.h"
#include "collector/base/output.h"
#include "collector/base/words.h"
#include "collector/code/cubins.h"
#include "collector/code/kernel_names.h"
#include "collector/log/pending_calls.h"
#include "collector/log/unmatched_entries.h"
#include "common/binary/short_name.h"
#include "common/hash.h"
#include "device/marks.h"

enum { MAX_CALLS = 1 << 18, MAX_HELD = 1 << 16, OVERDUE_AGE = 2, FETCHES_TO_WAIT = 3 };
enum { LATER_REPLAYS_TO_WAIT = 4096 };

/* A record that cannot be written for good yet, or one of a node that a loop may run again. */
struct launch {
  struct member member;
  struct launch *next; /* of the same call */
  struct record record;
  struct kernel_name *name;
  uint64_t saved_state; /* a hash of its provisional row */
  bool delivered, written;
};

struct end_mark {
  uint64_t position;
  uint32_t correlation;
};

static struct {
  struct index held;
  LIST(struct end_mark) end_marks;
  bool is_overdue;
} state;

static bool is_replay(const struct call *call) {
  return call->event.kind == EVENT_REPLAY;
}

/* False if its entries cannot be told from others'. */
static bool claim_of(const struct call *call, const struct record *record, struct claim *claim) {
  *claim = (struct claim){call->event.channel, record->grid_id, 0, NO_POSITION};
  if (!is_replay(call)) return record->grid_id != 0;
  claim->after = call->fence;
  claim->before = call->next_fence;
  return !call->event.is_untellable && record->context_id == call->event.context_id;
}

static size_t gather(const struct call *call, const struct record *record, bool for_good,
                     shard_words *words) {
  void (*collect)(const struct claim *, shard_words *) = for_good ? unmatched_take : unmatched_copy;
  struct claim claim;
  words->count = 0;
  if (claim_of(call, record, &claim)) collect(&claim, words);
  claim = (struct claim){claim.channel, (uint64_t)MARK_CALL << MARK_SHIFT | call->event.correlation, 0,
                         NO_POSITION};
  if (call->event.has_end_mark && !is_replay(call)) collect(&claim, words);
  return words_tidy(words);
}

static void report_doubts(const struct call *call, const struct launch *launch, bool finished) {
  struct claim claim;
  bool is_untold = is_replay(call) && !claim_of(call, &launch->record, &claim);
  if (is_untold) calls_report_unattributed();
  if (!finished || is_untold) tests_mark_inexact(one_interval(call->event.interval));
}

static void write_launch(const struct call *call, struct launch *launch, bool for_good) {
  static shard_words words;
  const struct record *record = &launch->record;
  if (!output_shard()) return;
  size_t count = gather(call, record, for_good, &words);
  bool finished = record->end_ns || call->has_ended;
  uint64_t digest =
      for_good ? 0 : hash_more(1 + finished + 2 * !record->grid_id, words.items, count * sizeof *words.items);
  if (!for_good && digest == launch->saved_state) return;
  launch->saved_state = digest;
  launch->written = for_good;
  if (for_good) report_doubts(call, launch, finished);
  if (output_is_congested()) {
    tests_mark_inexact(one_interval(call->event.interval));
    problem(PROBLEM_NOTED, "launches-lost",
            "results could not be written for a time, so some launches are not listed");
    return;
  }
  struct shard_launch row = {
      .order = launch_order(call->event.sequence, is_replay(call) ? record->grid_id : 0),
      .test = tests_number(call->event.interval),
      .kernel = kernel_name_number(launch->name),
      .finished = finished,
      .provisional = !for_good,
      .device = call->event.channel->device,
      .stream = record->stream,
      .start_ns = record->start_ns,
      .duration_ns = record->end_ns > record->start_ns ? record->end_ns - record->start_ns : 0,
      .words = words.items,
      .word_count = count};
  row.behind = launch_behind(row.order, call->awaited);
  memcpy(row.grid, record->grid, sizeof row.grid);
  memcpy(row.block, record->block, sizeof row.block);
  shard_add_launch(output_shard(), &row);
  output_flush_if_large();
}

/* What the call itself says of a kernel launch. */
static struct launch describe_unrecorded(const struct call *call) {
  struct launch launch = {.name = call->event.name, .saved_state = call->saved_state};
  memcpy(launch.record.grid, call->event.grid, sizeof launch.record.grid);
  memcpy(launch.record.block, call->event.block, sizeof launch.record.block);
  return launch;
}

static void write_unrecorded(struct call *call, bool for_good) {
  struct launch launch = describe_unrecorded(call);
  write_launch(call, &launch, for_good);
  call->saved_state = launch.saved_state;
  if (for_good)
    problem(PROBLEM_NOTED, "records-missing",
            "CUPTI gave no record of some launches, which happens beside a profiler. They are listed without "
            "their bits, which count for the run and the test");
}

static void close_call(struct call *call) {
  if (!call->launches && !call->has_record && !is_replay(call)) write_unrecorded(call, true);
  for (struct launch *launch = call->launches, *next; launch; launch = next) {
    next = launch->next;
    if (!launch->written) write_launch(call, launch, true);
    index_destroy(&state.held, launch);
  }
  call_destroy(call);
}

static bool is_ready(const struct call *call, const struct launch *launch) {
  return launch->delivered && launch->record.end_ns && call->has_end_mark == call->event.has_end_mark;
}

/* NULL for a kernel that has no probes. */
static struct kernel_name *name_of_node(const struct call *call, const struct record *record) {
  struct kernel_name *name = record->name ? kernel_name_find(record->name) : NULL;
  if (name && !call && record->correlation) tests_mark_inexact(one_interval(tests_interval()));
  if (name && !call)
    problem(PROBLEM_NOTED, "graph-unseen",
            "some kernels of a graph could not be tied to one of its launches, and are not listed; they "
            "count for the run");
  if (!name && record->name && cubins_have_kernel(record->name) && !kernel_name_is_plain(record->name))
    problem(PROBLEM_INCOMPLETE, "kernel-unseen",
            "%s entered a graph in a way that the collector does not know, so code that it ran may show as "
            "missed",
            short_name_of_symbol(record->name).text);
  return name;
}

/* The iterations of a loop node become one launch, from the first start to the last end. */
static void update(struct launch *launch, const struct record *record, bool delivered) {
  if (launch->delivered && !delivered) return;
  uint64_t start = launch->delivered ? launch->record.start_ns : 0;
  launch->record = *record;
  launch->delivered = delivered;
  if (start && start < record->start_ns) launch->record.start_ns = start;
}

static struct launch *hold(struct call *call, struct key key, const struct launch *contents) {
  struct launch *launch = index_create(&state.held, key, sizeof *launch);
  if (!launch) {
    problem_out_of_memory();
    return NULL;
  }
  *launch = (struct launch){launch->member,      call->launches, contents->record, contents->name, 0,
                            contents->delivered, false};
  return call->launches = launch;
}

/* The records of a conditional node's kernels do not say which call they are of, but their entries do. */
static struct call *call_of(const struct record *record, bool delivered) {
  if (record->correlation) return calls_find(record->correlation, record->context_id);
  const struct channel *channel = delivered && record->in_graph ? channels_find(record->context_id) : NULL;
  return channel ? calls_find(unmatched_replay_of(channel, record->grid_id), 0) : NULL;
}

/* A thorough pass has just found where all entries end. */
static void note_in_journal(const struct call *call, const struct record *record, bool shows_end) {
  struct journal_call *slot = call->event.slot;
  if (!slot) return;
  if (!is_replay(call)) slot->grid_id = record->grid_id;
  if (!shows_end || call->event.has_end_mark) return;
  slot->has_ended = true;
  if (!is_replay(call) && slot->end == NO_POSITION) slot->end = call->event.channel->ring.horizon;
}

void launches_add_record(const struct record *record, bool delivered) {
  struct call *call = call_of(record, delivered);
  if (call && record->grid_id > call->event.channel->newest_grid)
    call->event.channel->newest_grid = record->grid_id;
  bool shows_end = call && record->end_ns && (!is_replay(call) || (record->in_graph && delivered));
  if (shows_end && !call->event.has_end_mark) call_stop_running(call);
  if (call && is_replay(call) && delivered) call->has_record = true;

  struct launch fresh = {.record = *record, .delivered = delivered};
  if (record->in_graph && (call || delivered))
    fresh.name = name_of_node(call, record);
  else if (call && !is_replay(call) && !(record->name && is_watch_kernel(record->name)))
    fresh.name = call->event.name;
  if (call && (fresh.name || record->in_graph)) note_in_journal(call, record, shows_end);
  if (!call || !fresh.name) return;

  struct key key = KEY(call->event.sequence, is_replay(call) ? record->grid_id : 0);
  struct launch *launch = call->launches ? index_find(&state.held, key) : NULL;
  bool may_recur = is_replay(call) && call->event.has_end_mark && !call->event.starts_early;
  if (launch)
    update(launch, record, delivered);
  else
    launch = is_ready(call, &fresh) && !may_recur ? &fresh : hold(call, key, &fresh);
  if (!launch || launch->written || !is_ready(call, launch)) return;
  write_launch(call, launch, true);
  call->has_record = true;
  if (!is_replay(call)) close_call(call);
}

void launches_note_end(uint32_t correlation, uint64_t position) {
  if (!LIST_TRY_ADD(&state.end_marks, (struct end_mark){position, correlation})) problem_out_of_memory();
}

static void write_ended(struct call *call) {
  call->has_end_mark = call->has_ended = true;
  call_stop_running(call);
  for (struct launch *launch = call->launches; launch; launch = launch->next)
    if (!launch->written && launch->delivered) write_launch(call, launch, true);
  if (!is_replay(call) && call->launches && call->launches->written) close_call(call);
}

static void keep_within_bounds(void) {
  for (int kind = EVENT_KERNEL; kind <= EVENT_REPLAY; kind++)
    while (calls_of_kind(kind)->count > MAX_CALLS) close_call(index_oldest(calls_of_kind(kind)));
  while (state.held.count > MAX_HELD && index_oldest(calls_of_kind(EVENT_REPLAY)))
    close_call(index_oldest(calls_of_kind(EVENT_REPLAY)));
}

void launches_write_ended(void) {
  size_t kept = 0;
  EACH(mark, &state.end_marks) {
    struct call *call = calls_find(mark->correlation, 0);
    if (call && call->event.channel->ring.tail <= mark->position)
      state.end_marks.items[kept++] = *mark;
    else if (call)
      write_ended(call);
  }
  state.end_marks.count = kept;
  keep_within_bounds();
}

static bool has_started(const struct call *call) {
  struct claim claim;
  if (is_replay(call)) return call->fence != NO_POSITION;
  return call->launches && claim_of(call, &call->launches->record, &claim) && unmatched_has(&claim);
}

/* False if nothing is left to write. */
static bool secure(struct call *call) {
  bool is_open = !call->launches && !call->has_record;
  if (is_open && !is_replay(call)) write_unrecorded(call, false);
  for (struct launch *launch = call->launches; launch; launch = launch->next) {
    if (launch->written) continue;
    write_launch(call, launch, false);
    is_open = true;
  }
  return is_open;
}

void launches_age(void) {
  EACH_CALL(call) call->age++;
}

void launches_secure(bool all) {
  calls_infer_ends(has_started);
  state.is_overdue = false;
  EACH_CALL(call) {
    if ((call->age >= OVERDUE_AGE || all) && secure(call)) state.is_overdue = true;
  }
}

static bool is_all_written(const struct call *call) {
  for (const struct launch *launch = call->launches; launch; launch = launch->next)
    if (!launch->written) return false;
  return call->has_record;
}

/* Nothing says how many records a replay has. Whole fetches since its end have brought them all: a few
 * regular ones, or the many that later replays have caused. */
void launches_note_fetch(bool is_regular) {
  size_t later = calls_of_kind(EVENT_REPLAY)->count;
  EACH_MEMBER(struct call, replay, calls_of_kind(EVENT_REPLAY)) {
    if (--later < LATER_REPLAYS_TO_WAIT && !is_regular) return;
    if (replay->has_ended && (is_regular || replay->has_record) && ++replay->fetches >= FETCHES_TO_WAIT &&
        is_all_written(replay))
      close_call(replay);
  }
}

static bool is_unrecorded(const struct call *call) {
  return is_replay(call) ? call->queue != NULL : !call->launches;
}

static bool is_sole_unrecorded(const struct call *sole) {
  EACH_CALL(call)
    if (call != sole && call->event.channel == sole->event.channel && is_unrecorded(call)) return false;
  return true;
}

bool launches_identify_stuck(void) {
  launches_secure(false);
  const struct channel *examined = NULL;
  bool must_force = false;
  EACH_CALL(call) {
    if (!is_unrecorded(call) || call->age < OVERDUE_AGE || call->was_forced ||
        call->event.channel == examined)
      continue;
    examined = call->event.channel;
    struct unclaimed waiting = unmatched_find_unclaimed(examined);
    if (!is_replay(call) && waiting.count == 1 && waiting.who > examined->newest_grid &&
        is_sole_unrecorded(call)) {
      struct launch guess = describe_unrecorded(call);
      guess.record.grid_id = waiting.who;
      hold(call, KEY(call->event.sequence, 0), &guess);
    } else {
      must_force |= waiting.has_prompt_probes;
    }
  }
  if (must_force)
    EACH_CALL(call) call->was_forced = true;
  return must_force;
}

bool launches_are_pending(void) {
  return calls_of_kind(EVENT_KERNEL)->count || calls_of_kind(EVENT_REPLAY)->count;
}

bool launches_are_overdue(void) {
  return state.is_overdue;
}

void launches_finish(void) {
  calls_infer_ends(has_started);
  EACH_CALL(call) close_call(call);
}
