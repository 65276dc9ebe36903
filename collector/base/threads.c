#include "collector/base/threads.h"

#include <errno.h>
#include <signal.h>
#include <time.h>

enum { NS_PER_MS = 1000000, NS_PER_S = 1000000000 };

int64_t now_ns(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * NS_PER_S + now.tv_nsec;
}

int64_t now_ms(void) {
  return now_ns(CLOCK_MONOTONIC) / NS_PER_MS;
}

void sleep_us(long microseconds) {
  nanosleep(&(struct timespec){microseconds / 1000000, microseconds % 1000000 * 1000}, NULL);
}

struct timespec deadline_in(int milliseconds) {
  int64_t deadline = now_ns(CLOCK_REALTIME) + (int64_t)milliseconds * NS_PER_MS;
  return (struct timespec){deadline / NS_PER_S, deadline % NS_PER_S};
}

bool lock_within(pthread_mutex_t *mutex, int milliseconds) {
  struct timespec deadline = deadline_in(milliseconds);
  return !pthread_mutex_timedlock(mutex, &deadline);
}

bool wait_within(sem_t *semaphore, int milliseconds) {
  struct timespec deadline = deadline_in(milliseconds);
  while (sem_timedwait(semaphore, &deadline))
    if (errno != EINTR) return false;
  return true;
}

/* MemorySanitizer does not see our stores, and would end the program as we hand their bytes to libc. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__attribute__((weak)) void __msan_scoped_disable_interceptor_checks(void);
__attribute__((weak)) void __msan_scoped_enable_interceptor_checks(void);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

struct caller caller_save(void) {
  if (__msan_scoped_disable_interceptor_checks) __msan_scoped_disable_interceptor_checks();
  struct caller caller = {.error = errno};
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &caller.cancel_state);
  return caller;
}

void caller_restore(const struct caller *caller) {
  pthread_setcancelstate(caller->cancel_state, NULL);
  if (__msan_scoped_enable_interceptor_checks) __msan_scoped_enable_interceptor_checks();
  errno = caller->error;
}

bool thread_start(void *(*body)(void *), const char *name) {
  sigset_t all, before;
  pthread_t thread;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  bool started = !pthread_create(&thread, NULL, body, NULL);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (!started) return false;
  pthread_setname_np(thread, name);
  pthread_detach(thread);
  return true;
}
