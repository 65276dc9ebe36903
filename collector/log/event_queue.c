#include "collector/log/event_queue.h"

#include <pthread.h>

#include "collector/base/lock.h"
#include "collector/base/test_names.h"

enum { MAX_EVENTS = 1 << 16 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static event_list queued;
static uint64_t sequence;
static uint32_t threads, first_lost_interval;
static bool has_lost;

bool events_post(struct event *event) {
  static _Thread_local uint32_t thread;
  event->interval = tests_interval();
  HOLD(&lock);
  if (!thread) thread = ++threads;
  event->thread = thread;
  event->sequence = ++sequence;
  bool kept = queued.count < MAX_EVENTS && LIST_TRY_ADD(&queued, *event);
  if (!kept && !has_lost) first_lost_interval = event->interval;
  has_lost |= !kept;
  return kept;
}

bool events_take(event_list *events, uint32_t *lost_since) {
  HOLD(&lock);
  event_list empty = *events;
  *events = queued;
  queued = empty;
  bool whole = !has_lost;
  *lost_since = first_lost_interval;
  has_lost = false;
  return whole;
}
