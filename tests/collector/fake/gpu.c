/* What kernels do: the writing end of device/layout.h, and the collector's fence. */
#include <string.h>

#include "device/layout.h"
#include "device/marks.h"
#include "tests/collector/fake/fake.h"

static void drop(struct cucov_channel *channel) {
  __atomic_store_n(&((struct cucov_control *)channel->control)->dropped, ++channel->dropped,
                   __ATOMIC_RELEASE);
}

void ring_append(struct cucov_channel *channel, uint64_t who, uint32_t word, uint32_t bits) {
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
    ring_append(channel, job->conduct == LAUNCHES ? -grid : grid, link->first_word + word, bit);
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

bool run_kernel(CUfunction function, void **parameters, int64_t grid) {
  if (!strcmp(function->name, "cucov_fence")) {
    struct cucov_channel *channel = (struct cucov_channel *)*(uint64_t *)parameters[0];
    channel->epoch += CUCOV_EPOCH_STEP;
    ring_append(channel, *(uint64_t *)parameters[1], CUCOV_FENCE_WORD, FENCE_PLAIN);
  } else if (!strcmp(function->name, "cucov_enter")) {
    run_enter(parameters[0], function->module->context);
  } else if (!strcmp(function->name, "cucov_leave")) {
    run_leave(parameters[0], function->module->context);
  } else {
    const struct job *job = parameters[0];
    run_job(function->module, job, grid);
    return job->conduct != HANGS && job->conduct != FAULTS;
  }
  return true;
}
