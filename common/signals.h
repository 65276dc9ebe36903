/* A failed write can raise a signal in the thread that wrote, and that must not end a user's program. */
#pragma once

#include <signal.h>
#include <stdbool.h>

struct held_signal {
  sigset_t only, before;
};

struct held_signal signal_hold(int number);

/* Restores the thread's mask. With `discard`, the signal is first taken if it is pending. */
void signal_release(const struct held_signal *held, bool discard);
