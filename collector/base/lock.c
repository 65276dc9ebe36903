#include "collector/base/lock.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local volatile bool is_held; /* set early and cleared late, for signal handlers */
static void (*before_unlock)(void);

void main_lock_end_with(void (*last)(void)) {
  before_unlock = last;
}

pthread_mutex_t *main_lock(void) {
  assert(!is_held);
  is_held = true;
  pthread_mutex_lock(&lock);
  return &lock;
}

bool main_try_lock(void) {
  assert(!is_held);
  is_held = true;
  return is_held = !pthread_mutex_trylock(&lock);
}

void main_unlock(void) {
  if (before_unlock) before_unlock();
  pthread_mutex_unlock(&lock);
  is_held = false;
}

bool main_lock_is_held(void) {
  return is_held;
}

void release_main_lock(pthread_mutex_t **mutex __attribute__((unused))) {
  main_unlock();
}

void release_mutex(pthread_mutex_t **mutex) {
  pthread_mutex_unlock(*mutex);
}
