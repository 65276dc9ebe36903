#include "collector/log/event_queue.h"

#include <pthread.h>

#include "collector/base/list.h"
#include "collector/base/test_names.h"

enum { MAX_NOTICES = 1 << 16 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct buffer inbox;
static uint64_t sequence;
static uint32_t threads, first_lost_turn;
static bool has_lost;

bool inbox_post(struct notice *notice) {
  static _Thread_local uint32_t thread;
  notice->turn = tests_turn();
  pthread_mutex_lock(&lock);
  if (!thread) thread = ++threads;
  notice->thread = thread;
  notice->sequence = ++sequence;
  bool kept = ITEM_COUNT(struct notice, &inbox) < MAX_NOTICES && list_add(&inbox, notice, sizeof *notice);
  if (!kept && !has_lost) first_lost_turn = notice->turn;
  has_lost |= !kept;
  pthread_mutex_unlock(&lock);
  return kept;
}

bool inbox_take(struct buffer *notices, uint32_t *lost_since) {
  pthread_mutex_lock(&lock);
  list_swap(notices, &inbox);
  bool whole = !has_lost;
  *lost_since = first_lost_turn;
  has_lost = false;
  pthread_mutex_unlock(&lock);
  return whole;
}
