#include "common/signals.h"

#include <stddef.h>

struct held_signal signal_hold(int number) {
  struct held_signal held;
  sigemptyset(&held.only);
  sigaddset(&held.only, number);
  pthread_sigmask(SIG_BLOCK, &held.only, &held.before);
  return held;
}

void signal_release(const struct held_signal *held, bool discard) {
  if (discard) sigtimedwait(&held->only, NULL, &(struct timespec){0});
  pthread_sigmask(SIG_SETMASK, &held->before, NULL);
}
