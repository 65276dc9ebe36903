/* The kernels of collector/kernels/user_arrays.cuh, for one :bits array. Kernels run at once here, so only a
 * span can overlap another use. */
#include "collector/kernels/user_arrays.h"

#include <string.h>

#include "collector/kernels/marks.h"
#include "device/layout.h"
#include "tests/collector/fake/fake.h"

/* Behind a kernel that hangs ours would not have run yet, so the collector hears of them later. */
static void report_progress(const struct own_visit *visit, CUcontext context) {
  static uint32_t *word, progress;
  const struct cucov_channel *channel = (struct cucov_channel *)visit->channel;
  if (visit->lane != NO_OWN_LANE) {
    word = (uint32_t *)(channel->control + OWN_LANES_OFFSET) + visit->lane;
    progress = visit->progress;
  }
  if (!word || context->hanging) return;
  __atomic_store_n(word, progress, __ATOMIC_RELAXED);
  word = NULL;
}

void run_enter(const struct own_visit *visit, CUcontext context) {
  const struct own_copy *copy = visit->copies;
  struct own_state *state = (struct own_state *)visit->state;
  if (state->stamp != visit->stamp) *state = (struct own_state){.stamp = visit->stamp};
  if (!state->users.count++) {
    memcpy((char *)state + copy->room, (void *)copy->address, copy->size);
    if (visit->use == USE_ALONE && copy->is_isolated) memset((void *)copy->address, 0, copy->size);
    state->users.first_turn = visit->turn;
  }
  if (visit->use == USE_SPAN) report_progress(visit, context);
}

void run_leave(const struct own_visit *visit, CUcontext context) {
  const struct own_copy *copy = visit->copies;
  struct own_users *users = &((struct own_state *)visit->state)->users;
  struct cucov_channel *channel = (struct cucov_channel *)visit->channel;
  unsigned char *now = (unsigned char *)copy->address, *before = (unsigned char *)visit->state + copy->room;
  unsigned char *credited = before + copy->size;
  uint64_t call = (uint64_t)MARK_CALL << MARK_SHIFT | visit->correlation;
  uint64_t turns =
      (uint64_t)MARK_SHARED << MARK_SHIFT | (uint64_t)users->first_turn << TURN_BITS | visit->turn;
  bool alone = !--users->count && visit->use == USE_ALONE, was_cleared = alone && copy->is_isolated;
  uint32_t findings = alone ? 0 : visit->use == USE_SPAN ? FOUND_BACKLOG : FOUND_OVERLAP;
  if (users->credited_turn != visit->turn + 1) memset(credited, 0, copy->size);
  users->credited_turn = visit->turn + 1;
  for (uint32_t i = 0; i < copy->size; i++) {
    uint32_t bits = was_cleared ? now[i] : now[i] & ~before[i];
    if (bits) ring_append(channel, alone ? call : turns, copy->first_word + i / 4, bits << i % 4 * 8);
    credited[i] |= bits;
    if (now[i] & ~bits && !copy->is_isolated) findings |= FOUND_UNCHANGED;
    if (now[i] & ~credited[i]) findings |= FOUND_INHERITED;
    if (was_cleared) now[i] |= before[i];
    before[i] = now[i];
  }
  report_progress(visit, context);
  if (findings) ring_append(channel, turns, CUCOV_FENCE_WORD, findings);
  if (visit->correlation) ring_append(channel, call, CUCOV_FENCE_WORD, FENCE_PLAIN);
}
