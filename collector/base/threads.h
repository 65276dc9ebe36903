/* Time, bounded waits, the program's threads and the collector's own. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>

int64_t now_ms(void); /* monotonic */
void sleep_us(long microseconds);

bool lock_within(pthread_mutex_t *mutex, int milliseconds);
bool wait_within(sem_t *semaphore, int milliseconds);

/* The program's thread keeps its errno, and cannot be cancelled while it may hold one of our locks. */
struct caller {
  int error, cancel_state;
};
struct caller caller_save(void);
void caller_restore(struct caller caller);

/* Starts a detached thread that takes none of the program's signals. */
bool thread_start(void *(*body)(void *), const char *name);
