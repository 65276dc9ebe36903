#include "collector/log/channels.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "collector/arrays/user_array_problems.h"
#include "collector/arrays/word_ranges.h"
#include "collector/base/output.h"
#include "collector/base/threads.h"
#include "collector/kernels/user_arrays.h"
#include "collector/log/event_queue.h"
#include "collector/log/journal.h"
#include "collector/log/launches.h"
#include "collector/log/pending_calls.h"
#include "collector/log/unmatched_entries.h"
#include "device/marks.h"
#include "store/journal/shared_ring.h"

enum {
  LEAST_RING_SHIFT = 20,
  CONTROL_BYTES = 4096,
  RECEIPTS_OFFSET = 1024,
  ENTRIES_A_READ = 1024,
  UNCHECKED_LAUNCHES =
      256, /* twice as many as run at once, since a late one can say again that there is room */
  LINGER_MS = 2000
};
_Static_assert(sizeof(struct cucov_control) <= RECEIPTS_OFFSET &&
                   RECEIPTS_OFFSET + RECEIPT_COUNT * sizeof(uint32_t) <= SLOTS_OFFSET &&
                   SLOTS_OFFSET + MAX_SLOTS * sizeof(uint32_t) <= CONTROL_BYTES,
               "they share a page");

/* Those that still have their memory. To change the list takes the main lock and `copying`, and to read it
 * either. */
static LIST(struct channel *) channels;
static pthread_mutex_t copying =
    PTHREAD_MUTEX_INITIALIZER; /* also guards `copies`, and each one's `copied` */
static LIST(struct journal_entry *) copies;

static struct ring_label *share(uint32_t number, size_t size, unsigned shift, uint64_t spare) {
  shared_rings_sweep();
  HOLD_MAIN_LOCK;
  struct ring_label *label =
      output_shard() ? shard_share_ring(output_shard(), number, size, shift, spare) : NULL;
  if (!label)
    problem(PROBLEM_NOTED, "no-mapping",
            "there is no System V shared memory for the launch log, so an abrupt end leaves the launches "
            "that were not waited for without their bits");
  return label;
}

static void unmap(const struct channel *channel) {
  if (channel->label) shared_ring_let_go(channel->label);
  munmap(channel->memory, channel->size + (channel->label ? sizeof *channel->label : 0));
}

/* The pages are ours and not the driver's, so that they outlive a faulted context. */
struct channel *channel_create(uint64_t resident_threads) {
  uint64_t spare = resident_threads + (uint64_t)UNCHECKED_LAUNCHES * CUCOV_UNCHECKED_WORDS;
  unsigned shift = LEAST_RING_SHIFT;
  while (UINT64_C(1) << shift < 3 * spare) shift++;
  size_t ring_bytes = sizeof(struct cucov_entry) << shift, size = ring_bytes + CONTROL_BYTES + STAGING_BYTES;
  struct channel *channel = calloc(1, sizeof *channel);
  if (!channel) return NULL;
  static atomic_uint numbers;
  uint32_t number = numbers++;
  struct ring_label *label = share(number, size, shift, spare);
  void *memory = label ? (char *)label - size
                       : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    free(channel);
    return NULL;
  }
  madvise(memory, size, MADV_HUGEPAGE);
  madvise(memory, size + (label ? sizeof *label : 0), MADV_DONTFORK);
  unsigned char *control = (unsigned char *)memory + ring_bytes;
  *channel = (struct channel){
      .number = number,
      .label = label,
      .memory = memory,
      .size = size,
      .staging = control + CONTROL_BYTES,
      .receipts = (void *)(control + RECEIPTS_OFFSET),
      .ring = {.entries = memory, .control = (void *)control, .shift = shift, .spare = spare}};
  channel->ring.control->limit = ring_capacity(&channel->ring);
  return channel;
}

void channel_discard(struct channel *channel) {
  unmap(channel);
  free(channel);
}

bool channel_open(struct channel *channel) {
  channel->newest_interval = tests_interval();
  HOLD(&copying);
  return LIST_TRY_ADD(&channels, channel);
}

void channel_end(struct channel *channel) {
  channels_read(true);
  calls_note_context_gone(channel);
  channel->ended_ms = now_ms();
}

const struct channel *channels_find(uint32_t context_id) {
  EACH(channel, &channels)
    if ((*channel)->context_id == context_id) return *channel;
  return NULL;
}

static void credit(const struct logged *entry, struct intervals intervals) {
  static shard_words words;
  ranges_translate(entry->word, entry->bits, &words);
  tests_credit(intervals, &words);
}

static void take_shared(const struct logged *entry) {
  const uint32_t mask = (1u << INTERVAL_BITS) - 1;
  struct intervals intervals = {entry->who >> INTERVAL_BITS & mask, entry->who & mask};
  if (intervals.first > intervals.last || intervals.last > tests_interval()) return;
  if (entry->word == CUCOV_FENCE_WORD)
    user_problems_note_findings(entry->bits, intervals);
  else
    credit(entry, intervals);
}

/* True if the entry waits for its launch's record, and so keeps its slot. */
static bool take_entry(struct channel *channel, const struct logged *entry, struct intervals intervals,
                       struct journal_entry *slot) {
  unsigned mark = entry->who >> MARK_SHIFT;
  bool is_fence = entry->word == CUCOV_FENCE_WORD;
  if (is_fence && entry->position > channel->latest_mark) channel->latest_mark = entry->position;
  if (!is_fence && !ranges_note_logged(entry->word, entry->bits)) {
    problem(PROBLEM_NOTED, "bad-entry",
            "the launch log was overwritten; a kernel may be writing out of bounds");
    return false;
  }
  if (mark == MARK_SHARED) {
    take_shared(entry);
  } else if (is_fence && mark == MARK_REPLAY) {
    calls_note_fence((uint32_t)entry->who, entry->position);
  } else if (is_fence) {
    calls_note_end_mark((uint32_t)entry->who, entry->position);
    launches_note_end((uint32_t)entry->who, entry->position);
  } else if (mark > MARK_SHARED) {
    problem(PROBLEM_NOTED, "device-launch",
            "kernels were launched from the device; what they ran counts for the run and the test, not for a "
            "launch");
    credit(entry, intervals);
  } else {
    return unmatched_add(channel, entry, intervals, slot);
  }
  return false;
}

static void take_entries(struct channel *channel, const struct logged *entries, size_t count) {
  calls_take_events();
  struct intervals intervals = calls_intervals(channel);
  for (size_t i = 0; i < count; i++) {
    struct journal_entry *slot = journal_add_entry(channel, &entries[i]);
    if (!take_entry(channel, &entries[i], intervals, slot)) journal_release(SLOT_ENTRY, slot, false);
  }
  ring_release(&channel->ring, entries, count);
  channel->journaled = channel->ring.tail;
  if (channel->label) __atomic_store_n(&channel->label->tail, channel->ring.tail, __ATOMIC_RELEASE);
}

/* It reads through a ring of its own, which frees nothing. */
static bool copy_unread(struct channel *channel) {
  const struct ring *real = &channel->ring;
  uint64_t tail = channel->journaled;
  struct ring ring = {real->entries, &(struct cucov_control){0}, real->shift,
                      .tail = tail > channel->copied ? tail : channel->copied};
  ring_begin(&ring, false);
  for (struct logged entry; ring_read(&ring, &entry, 1); channel->copied = ring.tail) {
    struct journal_entry *slot = journal_add_entry(channel, &entry);
    if (!slot || !LIST_TRY_ADD(&copies, slot)) return false;
  }
  return true;
}

bool channels_copy_unread(void) {
  HOLD(&copying);
  EACH(channel, &channels)
    if (!copy_unread(*channel)) return false;
  return true;
}

static void release_copies(const struct channel *channel) {
  HOLD(&copying);
  size_t kept = 0;
  EACH(copy, &copies) {
    if ((*copy)->ring == channel->number && (*copy)->logged.position < channel->ring.tail)
      journal_release(SLOT_ENTRY, *copy, true);
    else
      copies.items[kept++] = *copy;
  }
  copies.count = kept;
}

static void check_drops(struct channel *channel) {
  uint64_t drops = ring_drops(&channel->ring);
  if (drops == channel->drops) return;
  channel->drops = drops;
  tests_mark_inexact(calls_intervals(channel));
  calls_note_drop(channel);
  problem(PROBLEM_NOTED, "ring-full",
          "kernels logged faster than the collector could read, so some launches lack bits and their tests "
          "are marked inexact; the run's coverage is read from the device instead");
}

/* A call is posted before its kernel starts, so the event queue is emptied after the entries are in hand. */
static bool read_channel(struct channel *channel, bool thorough) {
  static struct logged entries[ENTRIES_A_READ];
  bool found = false;
  ring_begin(&channel->ring, thorough);
  for (size_t count; (count = ring_read(&channel->ring, entries, ENTRIES_A_READ)); found = true)
    take_entries(channel, entries, count);
  if (ring_drops(&channel->ring) != channel->drops) calls_take_events();
  check_drops(channel);
  release_copies(channel);
  return found;
}

/* A wait that has ended closes its calls only once their entries have been read. */
bool channels_read(bool thorough) {
  bool found = calls_take_events();
  size_t waits = calls_count_waits();
  EACH(channel, &channels) found |= read_channel(*channel, thorough);
  calls_apply_waits(waits);
  launches_write_ended();
  return found;
}

static void report_loss(const struct channel *channel) {
  if (channel->drops != channel->drops_made_good)
    problem(PROBLEM_INCOMPLETE, "ring-lost",
            "the launch log overflowed and its context could not be read afterwards, so some code that ran "
            "may show as missed");
}

static void release(size_t index) {
  struct channel *channel = channels.items[index];
  read_channel(channel, true);
  report_loss(channel);
  HOLD(&copying);
  channels.items[index] = channels.items[--channels.count];
  unmap(channel);
}

void channels_release_ended(void) {
  for (size_t i = channels.count; i--;)
    if (channels.items[i]->ended_ms && now_ms() - channels.items[i]->ended_ms >= LINGER_MS) release(i);
}

void channels_note_flushed(void) {
  EACH(channel, &channels)
    if ((*channel)->label) (*channel)->label->drops_made_good = (*channel)->drops_made_good;
}

void channels_finish(void) {
  EACH(channel, &channels) {
    report_loss(*channel);
    if ((*channel)->label) shared_ring_let_go((*channel)->label);
    madvise((*channel)->memory, (*channel)->size, MADV_DONTNEED); /* the merge needs room of its own */
  }
  HOLD(&copying);
  channels.count = 0;
}

void channels_after_fork(void) {
  channels.count = 0;
}
