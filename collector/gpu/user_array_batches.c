#include "collector/gpu/user_array_batches.h"

#include "collector/gpu/api_call.h"
#include "collector/kernels/user_arrays.h"

/* The driver queues about 1,000 launches in a stream. */
enum { MAX_WAITING = 64, WATCH_COST = 2, BATCH_COST = 1 };

struct watch_slot {
  struct launch_batch batch; /* the slot is free if this has no `arrays` */
  uint64_t stream;
  const void *stream_thread; /* for the stream that each thread has to itself */
  uint32_t sent, *done;      /* counts of our kernels; the device writes the second */
  enum { BATCH_NONE, BATCH_OPENING, BATCH_OPEN } state;
  unsigned callers; /* threads between batches_place and batches_note_return */
  const void *last_caller;
};

static struct {
  pthread_mutex_t lock;
  struct {
    struct watch_slot items[MAX_SLOTS];
    size_t count;
  } slots;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local char this_thread;

static int32_t count_waiting(const struct watch_slot *slot) {
  return (int32_t)(slot->sent - __atomic_load_n(slot->done, __ATOMIC_RELAXED));
}

static bool is_spare(const struct watch_slot *slot) {
  return !slot->batch.arrays || (slot->state == BATCH_NONE && !slot->callers && count_waiting(slot) <= 0);
}

static bool share_stream(const struct watch_slot *slot, const struct watch_slot *other) {
  return slot->batch.arrays && slot->batch.context == other->batch.context && slot->stream == other->stream &&
         slot->stream_thread == other->stream_thread;
}

/* NULL if all are busy. */
static struct watch_slot *obtain(const struct watch_slot *wanted) {
  struct watch_slot *spare = NULL;
  EACH(slot, &state.slots) {
    if (share_stream(slot, wanted) && slot->batch.arrays == wanted->batch.arrays) return slot;
    if (!spare && is_spare(slot)) spare = slot;
  }
  if (!spare && state.slots.count < MAX_SLOTS) spare = &state.slots.items[state.slots.count++];
  if (!spare) return NULL;
  uint32_t sent = spare->sent;
  char *page = (char *)wanted->batch.context->home->channel->ring.control;
  *spare = *wanted;
  spare->sent = sent;
  spare->done = (uint32_t *)(page + SLOTS_OFFSET) + (spare - state.slots.items);
  __atomic_store_n(spare->done, sent, __ATOMIC_RELAXED);
  return spare;
}

static bool has_room(const struct watch_slot *wanted, int32_t cost) {
  EACH(slot, &state.slots)
    if (share_stream(slot, wanted)) cost += count_waiting(slot);
  return cost <= MAX_WAITING;
}

/* A batch ends only while no thread is about to launch into it, and none joins before it has its kernel. */
static enum treatment choose(const struct watch_slot *slot) {
  if (slot->state == BATCH_OPEN)
    return !slot->callers && has_room(slot, BATCH_COST + WATCH_COST) ? WATCHED_ALONE : JOINS_BATCH;
  return slot->state == BATCH_OPENING || has_room(slot, WATCH_COST) ? WATCHED_ALONE : OPENS_BATCH;
}

static struct placement place(struct watch_slot *slot) {
  struct placement placement = {.treatment = choose(slot), .slot = (uint32_t)(slot - state.slots.items)};
  if (placement.treatment == OPENS_BATCH) {
    slot->state = BATCH_OPENING;
    slot->batch.intervals.first = tests_interval();
    slot->sent += BATCH_COST;
  } else if (placement.treatment == WATCHED_ALONE && slot->state == BATCH_OPEN) {
    slot->state = BATCH_NONE;
    placement.ended = slot->batch;
    slot->sent += BATCH_COST;
  }
  if (placement.treatment == WATCHED_ALONE)
    slot->sent += WATCH_COST;
  else
    slot->batch.intervals.last = tests_interval();
  slot->callers++;
  placement.progress = slot->sent;
  return placement;
}

struct placement batches_place(struct user_arrays *arrays, const struct context *context, CUstream stream) {
  struct watch_slot wanted = {.batch = {.arrays = arrays, .context = context},
                              .stream = stream_identity(context->handle, stream),
                              .stream_thread = stream == CU_STREAM_PER_THREAD ? &this_thread : NULL};
  HOLD(&state.lock);
  struct watch_slot *slot = obtain(&wanted);
  return slot ? place(slot) : (struct placement){.slot = NO_SLOT};
}

void batches_note_return(const struct placement *placement, bool has_entered) {
  if (placement->slot == NO_SLOT) return;
  HOLD(&state.lock);
  struct watch_slot *slot = &state.slots.items[placement->slot];
  if (slot->callers) slot->callers--; /* none if the module went meanwhile */
  slot->last_caller = &this_thread;
  if (placement->treatment == OPENS_BATCH && slot->state == BATCH_OPENING)
    slot->state = has_entered ? BATCH_OPEN : BATCH_NONE;
  if (!has_entered) slot->sent -= placement->treatment == OPENS_BATCH ? BATCH_COST : WATCH_COST;
}

bool batches_find_open(const struct user_arrays *arrays, struct launch_batch *batch) {
  *batch = (struct launch_batch){0};
  HOLD(&state.lock);
  EACH(slot, &state.slots)
    if (slot->batch.arrays == arrays && slot->state != BATCH_NONE) *batch = slot->batch;
  return batch->arrays != NULL;
}

/* Another thread may have launched after this one began to wait. */
static bool was_waited_for(const struct watch_slot *slot, CUcontext context, uint64_t stream) {
  return slot->state == BATCH_OPEN && !slot->callers && slot->last_caller == &this_thread &&
         slot->batch.context->handle == context && (!stream || slot->stream == stream);
}

bool batches_take_ended(CUcontext context, uint64_t stream, struct launch_batch *batch) {
  HOLD(&state.lock);
  EACH(slot, &state.slots) {
    if (!was_waited_for(slot, context, stream)) continue;
    *batch = slot->batch;
    slot->state = BATCH_NONE;
    return true;
  }
  return false;
}

bool batches_abandon(const struct user_arrays *arrays, struct launch_batch *batch) {
  *batch = (struct launch_batch){0};
  HOLD(&state.lock);
  EACH(slot, &state.slots) {
    if (slot->batch.arrays != arrays) continue;
    if (slot->state != BATCH_NONE) *batch = slot->batch;
    *slot = (struct watch_slot){.sent = slot->sent};
    if (batch->arrays) break;
  }
  return batch->arrays != NULL;
}
