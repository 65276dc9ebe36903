#include "collector/gpu/user_array_batches.h"

#include "collector/base/test_names.h"
#include "collector/gpu/api_call.h"
#include "collector/kernels/user_arrays.h"

/* The driver queues about 1,000 launches in a stream. */
enum { MAX_WAITING = 64, WATCH_COST = 2, SPAN_COST = 1 };

struct lane {
  struct span span; /* the lane is free if this has no `arrays` */
  uint64_t stream;
  const void *stream_thread; /* for the stream that each thread has to itself */
  uint32_t sent, *done;      /* counts of our kernels; the device writes the second */
  enum { SPAN_NONE, SPAN_OPENING, SPAN_OPEN } state;
  unsigned callers; /* threads between lanes_admit and lanes_note_return */
  const void *last_caller;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct lane lanes[MAX_OWN_LANES];
static uint32_t lane_count;
static _Thread_local char this_thread;

static int32_t count_waiting(const struct lane *lane) {
  return (int32_t)(lane->sent - __atomic_load_n(lane->done, __ATOMIC_RELAXED));
}

static bool is_spare(const struct lane *lane) {
  return !lane->span.arrays || (lane->state == SPAN_NONE && !lane->callers && count_waiting(lane) <= 0);
}

static bool share_stream(const struct lane *lane, const struct lane *other) {
  return lane->span.arrays && lane->span.context == other->span.context && lane->stream == other->stream &&
         lane->stream_thread == other->stream_thread;
}

/* NULL if all are busy. */
static struct lane *obtain(const struct lane *wanted) {
  struct lane *spare = NULL;
  for (struct lane *lane = lanes; lane < lanes + lane_count; lane++) {
    if (share_stream(lane, wanted) && lane->span.arrays == wanted->span.arrays) return lane;
    if (!spare && is_spare(lane)) spare = lane;
  }
  if (!spare && lane_count < MAX_OWN_LANES) spare = &lanes[lane_count++];
  if (!spare) return NULL;
  uint32_t sent = spare->sent;
  char *page = (char *)wanted->span.context->home->channel->ring.control;
  *spare = *wanted;
  spare->sent = sent;
  spare->done = (uint32_t *)(page + OWN_LANES_OFFSET) + (spare - lanes);
  __atomic_store_n(spare->done, sent, __ATOMIC_RELAXED);
  return spare;
}

static bool has_room(const struct lane *wanted, int32_t cost) {
  for (struct lane *lane = lanes; lane < lanes + lane_count; lane++)
    if (share_stream(lane, wanted)) cost += count_waiting(lane);
  return cost <= MAX_WAITING;
}

/* A span ends only while no thread is about to launch into it, and none joins before it has its kernel. */
static enum passage choose(const struct lane *lane) {
  if (lane->state == SPAN_OPEN)
    return !lane->callers && has_room(lane, SPAN_COST + WATCH_COST) ? PASSES_WATCHED : JOINS_SPAN;
  return lane->state == SPAN_OPENING || has_room(lane, WATCH_COST) ? PASSES_WATCHED : OPENS_SPAN;
}

static struct admission admit(struct lane *lane) {
  struct admission admission = {.passage = choose(lane), .lane = (uint32_t)(lane - lanes)};
  if (admission.passage == OPENS_SPAN) {
    lane->state = SPAN_OPENING;
    lane->span.first_turn = tests_turn();
    lane->sent += SPAN_COST;
  } else if (admission.passage == PASSES_WATCHED && lane->state == SPAN_OPEN) {
    lane->state = SPAN_NONE;
    admission.ended = lane->span;
    lane->sent += SPAN_COST;
  }
  if (admission.passage == PASSES_WATCHED)
    lane->sent += WATCH_COST;
  else
    lane->span.last_turn = tests_turn();
  lane->callers++;
  admission.progress = lane->sent;
  return admission;
}

struct admission lanes_admit(struct own_arrays *arrays, const struct context *context, CUstream stream) {
  struct lane wanted = {.span = {.arrays = arrays, .context = context},
                        .stream = stream_identity(context->handle, stream),
                        .stream_thread = stream == CU_STREAM_PER_THREAD ? &this_thread : NULL};
  pthread_mutex_lock(&lock);
  struct lane *lane = obtain(&wanted);
  struct admission admission = lane ? admit(lane) : (struct admission){.lane = NO_OWN_LANE};
  pthread_mutex_unlock(&lock);
  return admission;
}

void lanes_note_return(const struct admission *admission, bool has_entered) {
  if (admission->lane == NO_OWN_LANE) return;
  pthread_mutex_lock(&lock);
  struct lane *lane = &lanes[admission->lane];
  if (lane->callers) lane->callers--; /* none if the module went meanwhile */
  lane->last_caller = &this_thread;
  if (admission->passage == OPENS_SPAN && lane->state == SPAN_OPENING)
    lane->state = has_entered ? SPAN_OPEN : SPAN_NONE;
  if (!has_entered) lane->sent -= admission->passage == OPENS_SPAN ? SPAN_COST : WATCH_COST;
  pthread_mutex_unlock(&lock);
}

bool lanes_find_span(const struct own_arrays *arrays, struct span *span) {
  *span = (struct span){0};
  pthread_mutex_lock(&lock);
  for (struct lane *lane = lanes; lane < lanes + lane_count; lane++)
    if (lane->span.arrays == arrays && lane->state != SPAN_NONE) *span = lane->span;
  pthread_mutex_unlock(&lock);
  return span->arrays != NULL;
}

/* Another thread may have launched after this one began to wait. */
static bool was_waited_for(const struct lane *lane, CUcontext context, uint64_t stream) {
  return lane->state == SPAN_OPEN && !lane->callers && lane->last_caller == &this_thread &&
         lane->span.context->handle == context && (!stream || lane->stream == stream);
}

bool lanes_take_ended(CUcontext context, uint64_t stream, struct span *span) {
  *span = (struct span){0};
  pthread_mutex_lock(&lock);
  for (struct lane *lane = lanes; lane < lanes + lane_count; lane++) {
    if (!was_waited_for(lane, context, stream)) continue;
    *span = lane->span;
    lane->state = SPAN_NONE;
    break;
  }
  pthread_mutex_unlock(&lock);
  return span->arrays != NULL;
}

bool lanes_abandon(const struct own_arrays *arrays, struct span *span) {
  *span = (struct span){0};
  pthread_mutex_lock(&lock);
  for (struct lane *lane = lanes; lane < lanes + lane_count; lane++) {
    if (lane->span.arrays != arrays) continue;
    if (lane->state != SPAN_NONE) *span = lane->span;
    *lane = (struct lane){.sent = lane->sent};
    if (span->arrays) break;
  }
  pthread_mutex_unlock(&lock);
  return span->arrays != NULL;
}
