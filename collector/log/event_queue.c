#include "collector/log/event_queue.h"

#include <pthread.h>

#include "collector/base/index.h"
#include "collector/base/lock.h"
#include "collector/base/test_names.h"
#include "collector/log/journal.h"

enum { MAX_EVENTS = 1 << 16 };

/* Where a CUDA event was last recorded. */
struct marker {
  struct member member;
  uint64_t stream, sequence;
  uint32_t thread;
};

static struct {
  pthread_mutex_t lock;
  event_list queued;
  struct index markers;
  uint64_t sequence;
  uint32_t threads, first_lost_interval;
  bool has_lost;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER, .markers = {.has_own_lock = true}};

static _Thread_local uint32_t thread; /* from 1, once it has posted */

bool events_post(struct event *event) {
  event->interval = tests_interval();
  event->slot = event->kind == EVENT_REFUSED ? NULL : journal_reserve_call();
  HOLD(&state.lock);
  if (!thread) thread = ++state.threads;
  event->thread = thread;
  if (!event->sequence) event->sequence = ++state.sequence;
  if (event->slot) journal_write_call(event);
  bool kept = state.queued.count < MAX_EVENTS && LIST_TRY_ADD(&state.queued, *event);
  if (!kept && !state.has_lost) state.first_lost_interval = event->interval;
  state.has_lost |= !kept;
  return kept;
}

void events_note_marker(const void *marker, uint64_t stream) {
  HOLD(&state.lock);
  struct key key = KEY(marker, 0);
  struct marker *known =
      stream ? index_obtain(&state.markers, key, sizeof *known) : index_find(&state.markers, key);
  if (known && stream)
    *known = (struct marker){known->member, stream, state.sequence + 1, thread};
  else if (known)
    index_destroy(&state.markers, known);
}

void events_post_reached(const void *marker) {
  struct event wait = {.kind = EVENT_WAITED};
  pthread_mutex_lock(&state.lock);
  struct marker *known = index_find(&state.markers, KEY(marker, 0));
  if (known && known->thread == thread) {
    wait.stream = known->stream;
    wait.sequence = known->sequence;
    index_destroy(&state.markers, known);
  }
  pthread_mutex_unlock(&state.lock);
  if (wait.stream) events_post(&wait);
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
