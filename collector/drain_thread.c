#include "collector/drain_thread.h"

#include <string.h>

#include "collector/arrays/user_array_names.h"
#include "collector/arrays/word_ranges.h"
#include "collector/base/output.h"
#include "collector/base/threads.h"
#include "collector/code/host_objects.h"
#include "collector/code/user_arrays_host.h"
#include "collector/cuda_lifecycle.h"
#include "collector/gpu/user_arrays_device.h"
#include "collector/log/channels.h"
#include "collector/log/journal.h"
#include "collector/log/launches.h"
#include "collector/log/unmatched_entries.h"
#include "common/system/file.h"

enum { SAVE_MS = 150, BUSY_MS = 1, IDLE_MS = 10, BUSY_LINGER_MS = 100, START_MS = 1000 };

static struct {
  bool is_running, is_stopped;
  sem_t has_begun;
  bool is_forked_child; /* the child of a fork; what the device did is the parent's to write */
} state;

void drain_save(bool all) {
  if (!state.is_forked_child) {
    channels_read(true);
    launches_secure(all);
    ranges_save();
  }
  host_arrays_read(false);
  if (output_flush()) channels_note_flushed();
}

static void do_round(void) {
  if (!state.is_forked_child) {
    launches_age();
    unmatched_age();
    channels_release_ended();
  }
  drain_save(false);
}

void drain_save_facts(void) {
  objects_declare();
  output_flush_facts();
}

void drain_end_test(void) {
  if (!state.is_forked_child) channels_read(false);
  objects_take_hits();
  host_arrays_read(true);
}

/* After pthread_exit in main, the process ends with its last thread, and that must not be kept waiting. */
static bool is_last_thread(void) {
  SCOPED(buffer_free) struct buffer status = {0};
  file_read("/proc/self/status", &status, &(struct error){0});
  return strstr(buffer_text(&status), "\nState:\tZ") && strstr(buffer_text(&status), "\nThreads:\t2\n");
}

/* It allocates only under the lock, which a fork takes: AddressSanitizer's allocator does not survive a fork
 * otherwise. Starting a thread allocates too, so drain_start waits for that. */
static void *keep(void *unused) {
  SHIELD_CALLER;
  sem_post(&state.has_begun);
  int64_t saved_ms = now_ms(), busy_ms = 0;
  for (int pause_ms = IDLE_MS;;) {
    sleep_us(pause_ms * 1000L);
    main_lock();
    int64_t now = now_ms();
    bool has_cuda = lifecycle_has_started() && !state.is_forked_child, is_due = now - saved_ms >= SAVE_MS,
         stop = state.is_stopped;
    if (!stop && has_cuda && channels_read(false)) busy_ms = now;
    if (!stop && has_cuda) journal_replenish();
    if (!stop && is_due) do_round();
    stop = stop || (is_due && !has_cuda && is_last_thread());
    main_unlock();
    if (is_due) saved_ms = now;
    if (stop) return unused;
    pause_ms = now - busy_ms < BUSY_LINGER_MS ? BUSY_MS : IDLE_MS;
  }
}

void drain_start(void) {
  if (state.is_running || state.is_stopped) return;
  sem_init(&state.has_begun, 0, 0);
  state.is_running = thread_start(keep, "cucov");
  if (state.is_running)
    wait_within(&state.has_begun, START_MS);
  else
    problem(PROBLEM_PRINTED, "no-thread",
            "the collector could not start its thread, so launches may lack bits");
}

void drain_stop(void) {
  state.is_stopped = true;
}

void drain_after_fork(bool had_cuda) {
  state.is_running = false;
  state.is_forked_child |= had_cuda;
  channels_after_fork();
}

static void finish_device(void) {
  channels_read(true);
  launches_finish();
  device_arrays_finish();
  unmatched_finish();
  channels_finish();
  ranges_save();
}

void drain_finish(void) {
  drain_end_test();
  if (!state.is_forked_child) finish_device();
  if (!output_is_open()) return;
  if (!output_was_forked()) user_names_finish();
  objects_declare();
  tests_finish();
}
