/* Time, bounded waits, and the collector's own threads. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>

int64_t now_ms(void); /* monotonic */
void sleep_us(long microseconds);

bool lock_within(pthread_mutex_t *mutex, int milliseconds);
bool wait_within(sem_t *semaphore, int milliseconds);

/* Starts a detached thread that takes none of the program's signals. */
bool thread_start(void *(*body)(void *), const char *name);
