#include "collector/log/event_queue.h"

#include <pthread.h>

#include "collector/base/lock.h"
#include "collector/base/test_names.h"
#include "collector/log/journal.h"

enum { MAX_EVENTS = 1 << 16 };

static struct {
  pthread_mutex_t lock;
  event_list queued;
  uint64_t sequence;
  uint32_t threads, first_lost_interval;
  bool has_lost;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};

bool events_post(struct event *event) {
  static _Thread_local uint32_t thread;
  event->interval = tests_interval();
  event->slot = event->kind <= EVENT_REPLAY ? journal_reserve_call() : NULL;
  HOLD(&state.lock);
  if (!thread) thread = ++state.threads;
  event->thread = thread;
  event->sequence = ++state.sequence;
  if (event->slot) journal_write_call(event);
  bool kept = state.queued.count < MAX_EVENTS && LIST_TRY_ADD(&state.queued, *event);
  if (!kept && !state.has_lost) state.first_lost_interval = event->interval;
  state.has_lost |= !kept;
  return kept;
}

bool events_take(event_list *events, uint32_t *lost_since) {
  HOLD(&state.lock);
  event_list empty = *events;
  *events = state.queued;
  state.queued = empty;
  bool whole = !state.has_lost;
  *lost_since = state.first_lost_interval;
  state.has_lost = false;
  return whole;
}
