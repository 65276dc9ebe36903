/* What kernels do: the writing end of device/layout.h, and the collector's kernels for a single user. */
#include <string.h>

#include "collector/kernels.h"
#include "device/layout.h"
#include "tests/collector/fake/fake.h"

static void drop(struct cucov_channel *channel) {
  __atomic_store_n(&((struct cucov_control *)channel->control)->dropped, ++channel->dropped,
                   __ATOMIC_RELEASE);
}

static void append(struct cucov_channel *channel, uint64_t who, uint32_t word, uint32_t bits) {
  if (channel->head >=
      __atomic_load_n(&((struct cucov_control *)channel->control)->limit, __ATOMIC_ACQUIRE)) {
    drop(channel);
    return;
  }
  uint64_t position = channel->head++, lap = ((position >> channel->ring_shift) + 1) << 56;
  struct cucov_entry *entry = (struct cucov_entry *)channel->ring + position % (1 << channel->ring_shift);
  __atomic_store_n(&entry->what, lap | (uint64_t)word << 32 | bits, __ATOMIC_RELEASE);
  __atomic_store_n(&entry->who, lap | who << 8 >> 8, __ATOMIC_RELEASE);
}

static void publish(struct cucov_link *link, const struct job *job, int64_t grid, unsigned probe) {
  uint32_t word = probe / 32, bit = 1u << probe % 32;
  struct cucov_channel *channel = (struct cucov_channel *)link->channel;
  ((uint32_t *)(link + 1))[word] |= bit;
  if (!channel) return;
  uint64_t tag = (uint32_t)(grid + channel->epoch + link->salt);
  uint64_t *cell =
      &channel->seen[((grid * CUCOV_LAUNCH_STRIDE + link->first_word) & (CUCOV_TABLE_CELLS - 1)) + word];
  if (*cell >> 32 != tag) *cell = tag << 32;
  if (*cell & bit) return;
  *cell |= bit;
  channel->head += job->conduct == FAULTS;
  if (job->conduct == OVERFLOWS)
    drop(channel);
  else
    append(channel, job->conduct == LAUNCHES ? -grid : grid, link->first_word + word, bit);
}

static void run_job(CUmodule module, const struct job *job, int64_t grid) {
  for (const struct global *global = module->globals; global < module->globals + module->global_count;
       global++) {
    bool is_ours = strstr(global->name, CUCOV_HAND_NAME) || strstr(global->name, CUCOV_UNIT_PREFIX);
    for (const unsigned *probe = job->probes; probe < job->probes + job->probe_count; probe++)
      if (is_ours)
        publish((struct cucov_link *)global->bytes, job, grid, *probe);
      else if (strstr(global->name, "own_bits"))
        global->bytes[*probe / 8] |= 1 << *probe % 8;
  }
}

static void enter(const struct own_visit *visit) {
  const struct own_copy *copy = &visit->first_copy;
  memcpy((void *)copy->before, (void *)copy->address, copy->size);
  if (visit->use == USE_ALONE) memset((void *)copy->address, 0, copy->size);
}

static void leave(const struct own_visit *visit) {
  const struct own_copy *copy = &visit->first_copy;
  struct cucov_channel *channel = (struct cucov_channel *)visit->channel;
  unsigned char *now = (unsigned char *)copy->address, *before = (unsigned char *)copy->before;
  uint64_t call = (uint64_t)MARK_CALL << MARK_SHIFT | visit->correlation;
  uint64_t shared = (uint64_t)MARK_SHARED << MARK_SHIFT | (uint64_t)visit->turn << TURN_BITS | visit->turn;
  bool alone = visit->use == USE_ALONE, inherited = false;
  for (uint32_t i = 0; i < copy->size; i++) {
    uint32_t bits = alone ? now[i] : now[i] & ~before[i];
    if (bits) append(channel, alone ? call : shared, copy->first_word + i / 4, bits << i % 4 * 8);
    now[i] |= before[i];
    inherited |= before[i];
  }
  if (!alone) append(channel, shared, CUCOV_FENCE_WORD, inherited ? FENCE_INHERITED : FENCE_PLAIN);
  if (visit->correlation) append(channel, call, CUCOV_FENCE_WORD, FENCE_PLAIN);
}

bool run_kernel(CUfunction function, void **parameters, int64_t grid) {
  if (!strcmp(function->name, "cucov_fence")) {
    struct cucov_channel *channel = (struct cucov_channel *)*(uint64_t *)parameters[0];
    channel->epoch += CUCOV_EPOCH_STEP;
    append(channel, *(uint64_t *)parameters[1], CUCOV_FENCE_WORD, FENCE_PLAIN);
  } else if (!strcmp(function->name, "cucov_enter")) {
    enter(parameters[0]);
  } else if (!strcmp(function->name, "cucov_leave")) {
    leave(parameters[0]);
  } else {
    const struct job *job = parameters[0];
    run_job(function->module, job, grid);
    return job->conduct != HANGS && job->conduct != FAULTS;
  }
  return true;
}
