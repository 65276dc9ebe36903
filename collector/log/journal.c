#include "collector/log/journal.h"

#include <string.h>

#include "collector/base/output.h"
#include "collector/base/test_names.h"
#include "collector/code/kernel_names.h"
#include "collector/log/channels.h"

enum { FIRST_SLOTS = 32, MOST_SLOTS_AT_ONCE = 1024, WORTH_A_FLUSH = 256 };

struct pool {
  pthread_mutex_t lock; /* guards `free` alone, so that a launch does not wait for the collector's work */
  LIST(uint64_t *) free, released;
  size_t slot_size, slot_count;
  atomic_bool is_final; /* no more room was found */
};

static struct pool pools[] = {
    [SLOT_CALL] = {PTHREAD_MUTEX_INITIALIZER, .slot_size = sizeof(struct journal_call)},
    [SLOT_ENTRY] = {PTHREAD_MUTEX_INITIALIZER, .slot_size = sizeof(struct journal_entry)}};

static void grow(enum slot_kind kind) {
  struct pool *pool = &pools[kind];
  size_t count = pool->slot_count < MOST_SLOTS_AT_ONCE ? pool->slot_count + FIRST_SLOTS : MOST_SLOTS_AT_ONCE;
  char *slots = output_shard() ? shard_map_slots(output_shard(), kind, count * pool->slot_size) : NULL;
  pool->is_final = !slots;
  if (!slots) return;
  output_flush_facts();
  pool->slot_count += count;
  memset(slots, 0, count * pool->slot_size); /* so that no launch pays for a page fault */
  HOLD(&pool->lock);
  while (count--) (void)LIST_TRY_ADD(&pool->free, (uint64_t *)(slots + count * pool->slot_size));
}

/* Released slots can be used again once their results are written. */
static bool recycle(struct pool *pool) {
  size_t count = pool->released.count;
  if (count < WORTH_A_FLUSH || count < pool->slot_count / 4 || output_is_failing() || !output_flush())
    return false;
  HOLD(&pool->lock);
  EACH(slot, &pool->released) (void)LIST_TRY_ADD(&pool->free, *slot);
  pool->released.count = 0;
  return true;
}

static bool find_slots(enum slot_kind kind) {
  if (recycle(&pools[kind])) return true;
  if (!pools[kind].is_final) grow(kind);
  return !pools[kind].is_final;
}

static void *take(struct pool *pool) {
  HOLD(&pool->lock);
  return pool->free.count ? pool->free.items[--pool->free.count] : NULL;
}

static void *take_or_grow(enum slot_kind kind) {
  void *slot;
  while (!(slot = take(&pools[kind])) && main_lock_is_held() && find_slots(kind)) continue;
  return slot;
}

/* A kill at any instruction leaves it whole or unused. */
static void fill(uint64_t *slot, const void *contents, size_t size) {
  __atomic_store_n(slot, 0, __ATOMIC_RELAXED);
  atomic_signal_fence(memory_order_seq_cst);
  memcpy(slot + 1, (const uint64_t *)contents + 1, size - sizeof *slot);
  __atomic_store_n(slot, SLOT_IN_USE, __ATOMIC_RELEASE);
}

struct journal_call *journal_reserve_call(void) {
  struct journal_call *slot = take(&pools[SLOT_CALL]);
  if (!slot && !pools[SLOT_CALL].is_final && !main_lock_is_held()) WITH_LOCK(slot = take_or_grow(SLOT_CALL));
  return slot;
}

static struct journal_call describe_wait(const struct event *event) {
  return (struct journal_call){.sequence = event->sequence,
                               .context = event->context,
                               .stream = event->stream,
                               .thread = event->thread,
                               .is_wait = true};
}

static struct journal_call describe_launch(const struct event *event) {
  const struct channel *channel = event->channel;
  bool is_replay = event->kind == EVENT_REPLAY;
  bool awaits_fence = is_replay && event->fences && !event->starts_early;
  struct journal_call call = {.sequence = event->sequence,
                              .context = event->context,
                              .stream = event->stream,
                              .start = awaits_fence ? NO_POSITION : channel->journaled,
                              .end = NO_POSITION,
                              .least_grid_id = channel->newest_grid + 1,
                              .ring = channel->number,
                              .thread = event->thread,
                              .correlation = event->correlation,
                              .test = tests_running_number(),
                              .kernel = is_replay ? SHARD_GRAPH : event->name->number,
                              .device = channel->device,
                              .is_replay = is_replay,
                              .starts_early = event->starts_early,
                              .is_untellable = event->is_untellable || event->may_start_graphs};
  memcpy(call.grid, event->grid, sizeof call.grid);
  memcpy(call.block, event->block, sizeof call.block);
  return call;
}

void journal_write_call(const struct event *event) {
  struct journal_call call = event->kind == EVENT_WAITED ? describe_wait(event) : describe_launch(event);
  fill(&event->slot->until, &call, sizeof call);
}

struct journal_entry *journal_add_entry(const struct channel *channel, const struct logged *entry) {
  struct journal_entry *slot = take_or_grow(SLOT_ENTRY);
  if (slot) fill(&slot->until, &(struct journal_entry){0, *entry, channel->number}, sizeof *slot);
  return slot;
}

/* The last word of CUCOV_HIT's array holds no probes. */
void journal_add_range(const struct range *range) {
  uint32_t array;
  if (array_number(range->array, &array))
    shard_add_range(output_shard(), array, range->first_word,
                    range->word_count - (range->kind == RANGE_HAND));
}

void journal_release(enum slot_kind kind, void *slot, bool is_void) {
  if (!slot || !output_shard()) return;
  __atomic_store_n((uint64_t *)slot, is_void ? 0 : shard_size(output_shard()), __ATOMIC_RELAXED);
  (void)LIST_TRY_ADD(&pools[kind].released, slot);
}

static bool runs_low(struct pool *pool) {
  HOLD(&pool->lock);
  return pool->free.count < pool->slot_count / 4;
}

void journal_replenish(void) {
  for (enum slot_kind kind = SLOT_CALL; kind <= SLOT_ENTRY; kind++)
    if (runs_low(&pools[kind])) find_slots(kind);
}
