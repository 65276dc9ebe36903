/* Time, bounded waits, the program's threads and the collector's own. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "common/scoped.h"

int64_t now_ns(clockid_t clock);
int64_t now_ms(void); /* monotonic */
void sleep_us(long microseconds);

struct timespec deadline_in(int milliseconds);
bool lock_within(pthread_mutex_t *mutex, int milliseconds);
bool wait_within(sem_t *semaphore, int milliseconds);

/* Until the block ends: the program's thread keeps its errno, and is not cancelled with a lock of ours, and
 * no sanitizer checks our calls. */
struct caller {
  int error, cancel_state;
};
struct caller caller_save(void);
void caller_restore(const struct caller *caller);
#define SHIELD_CALLER SCOPED(caller_restore) __attribute__((unused)) struct caller caller = caller_save()

/* Starts a detached thread that takes none of the program's signals. */
bool thread_start(void *(*body)(void *), const char *name);
