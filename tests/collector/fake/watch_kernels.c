/* The kernels of collector/kernels/user_arrays.cuh, for one :bits array. Kernels run at once here, so only a
 * batch can overlap another use. */
#include "collector/kernels/user_arrays.h"

#include <string.h>

#include "device/layout.h"
#include "device/marks.h"
#include "tests/collector/fake/fake.h"

static uint32_t *word, progress;

void report_held_progress(void) {
  if (word) __atomic_store_n(word, progress, __ATOMIC_RELAXED);
  word = NULL;
}

/* Behind a kernel that hangs ours would not have run yet, so the collector hears of them later. */
static void report_progress(const struct watch_arguments *watch, CUcontext context) {
  const struct cucov_channel *channel = (struct cucov_channel *)watch->channel;
  if (watch->slot != NO_SLOT) {
    word = (uint32_t *)(channel->control + SLOTS_OFFSET) + watch->slot;
    progress = watch->progress;
  }
  if (!context->hanging) report_held_progress();
}

void run_enter(const struct watch_arguments *watch, CUcontext context) {
  const struct user_copy *copy = watch->copies;
  struct watch_state *state = (struct watch_state *)watch->state;
  if (state->stamp != watch->stamp) *state = (struct watch_state){.stamp = watch->stamp};
  if (!state->users.count++) {
    memcpy((char *)state + copy->room, (void *)copy->address, copy->size);
    if (watch->use == USE_ALONE && copy->is_isolated) memset((void *)copy->address, 0, copy->size);
    state->users.first_interval = watch->interval;
  }
  if (watch->use == USE_BATCH) report_progress(watch, context);
}

void run_leave(const struct watch_arguments *watch, CUcontext context) {
  const struct user_copy *copy = watch->copies;
  struct watch_users *users = &((struct watch_state *)watch->state)->users;
  struct cucov_channel *channel = (struct cucov_channel *)watch->channel;
  unsigned char *now = (unsigned char *)copy->address, *before = (unsigned char *)watch->state + copy->room;
  unsigned char *credited = before + copy->size;
  uint64_t call = (uint64_t)MARK_CALL << MARK_SHIFT | watch->correlation;
  uint64_t intervals = (uint64_t)MARK_SHARED << MARK_SHIFT |
                       (uint64_t)users->first_interval << INTERVAL_BITS | watch->interval;
  bool alone = !--users->count && watch->use == USE_ALONE, was_cleared = alone && copy->is_isolated;
  uint32_t findings = alone ? 0 : watch->use == USE_BATCH ? FOUND_BACKLOG : FOUND_OVERLAP;
  if (users->credited_interval != watch->interval + 1) memset(credited, 0, copy->size);
  users->credited_interval = watch->interval + 1;
  for (uint32_t i = 0; i < copy->size; i++) {
    uint32_t bits = was_cleared ? now[i] : now[i] & ~before[i];
    if (bits) ring_append(channel, alone ? call : intervals, copy->first_word + i / 4, bits << i % 4 * 8);
    credited[i] |= bits;
    if (now[i] & ~bits && !copy->is_isolated) findings |= FOUND_UNCHANGED;
    if (now[i] & ~credited[i]) findings |= FOUND_INHERITED;
    if (was_cleared) now[i] |= before[i];
    before[i] = now[i];
  }
  report_progress(watch, context);
  if (findings) ring_append(channel, intervals, CUCOV_FENCE_WORD, findings);
  if (watch->correlation) ring_append(channel, call, CUCOV_FENCE_WORD, FENCE_PLAIN);
}
