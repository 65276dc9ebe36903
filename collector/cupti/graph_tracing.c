#include "collector/cupti/graph_tracing.h"

#include "collector/base/threads.h"
#include "collector/cupti/profiler_activity.h"

/* The thread whose turn it is may be waiting in the driver, for something that this one is to do. */
enum { TURN_WAIT_MS = 1000 };

static struct {
  pthread_rwlock_t turns;
  pthread_mutex_t lock;
  unsigned whole_calls;
} state = {.turns = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP, .lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local struct { bool has_turn, is_whole; } call;

static void count_whole_call(bool begins) {
  HOLD(&state.lock);
  bool switches = begins ? !state.whole_calls++ : !--state.whole_calls;
  if (switches && !profiler_wants_kind(CUPTI_ACTIVITY_KIND_GRAPH_TRACE))
    (begins ? cuda.cuptiActivityEnable : cuda.cuptiActivityDisable)(CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
}

void graph_tracing_begin(bool whole) {
  struct timespec deadline = deadline_in(TURN_WAIT_MS);
  call.has_turn = !(whole ? pthread_rwlock_timedwrlock : pthread_rwlock_timedrdlock)(&state.turns, &deadline);
  call.is_whole = whole;
  if (whole) count_whole_call(true);
}

void graph_tracing_end(void) {
  if (call.is_whole) count_whole_call(false);
  if (call.has_turn) pthread_rwlock_unlock(&state.turns);
  call.is_whole = call.has_turn = false;
}
