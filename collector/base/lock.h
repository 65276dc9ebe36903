/* The main lock, which guards all that leads to the shard. Functions of the collector need it unless their
 * header says otherwise. Its holder calls neither CUDA, CUPTI nor dlopen, so that their callbacks and
 * constructors can take it. Debug builds assert these rules. */
#pragma once

#include <assert.h>
#include <pthread.h>
#include <stdbool.h>

#include "common/scoped.h"

pthread_mutex_t *main_lock(void);
bool main_try_lock(void);
void main_unlock(void);
bool main_lock_is_held(void); /* by this thread */

/* From now on, each holder calls this last. */
void main_lock_end_with(void (*last)(void));

/* These hold a lock until their block ends: the main one, or a module's own. */
#define HOLD_MAIN_LOCK \
  SCOPED(release_main_lock) __attribute__((unused)) pthread_mutex_t *main_held = main_lock()
#define HOLD(mutex) \
  SCOPED(release_mutex) __attribute__((unused)) pthread_mutex_t *held = (pthread_mutex_lock(mutex), (mutex))
void release_main_lock(pthread_mutex_t **mutex);
void release_mutex(pthread_mutex_t **mutex);

#define WITH_LOCK(statement) \
  do {                       \
    HOLD_MAIN_LOCK;          \
    statement;               \
  } while (0)
