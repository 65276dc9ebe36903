#include "collector/gpu/readback.h"

#include <string.h>

#include "collector/arrays/user_array_names.h"
#include "collector/base/output.h"
#include "collector/base/threads.h"
#include "collector/gpu/modules.h"

enum { COPY_MS = 1000 };

static struct {
  pthread_mutex_t lock; /* held while reading */
  atomic_int pauses;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void note_bytes(const struct range *range, size_t offset, const unsigned char *bytes, size_t size) {
  enum probe_form form = range->user ? range->user->form : FORM_BITS;
  size_t first = probes_in(form, offset) / 32;
  HOLD_MAIN_LOCK;
  for (size_t word = 0; word < words_for(probes_in(form, size)); word++)
    range_note_found(range, first + word, word_of(form, bytes, size, word));
}

static bool read_array(const struct context *context, const struct placed_range *array) {
  const struct range *range = array->range;
  unsigned char *staging = context->channel->staging;
  CUdeviceptr start = array->address + (range->user ? 0 : sizeof(struct cucov_link));
  size_t total = range->user ? range->size : range->word_count * sizeof(uint32_t);
  for (size_t offset = 0; offset < total; offset += STAGING_BYTES) {
    size_t size = total - offset < STAGING_BYTES ? total - offset : STAGING_BYTES;
    if (cuda.cuMemcpyDtoHAsync(staging, start + offset, size, context->stream) ||
        stream_wait(context->stream, COPY_MS))
      return false;
    note_bytes(range, offset, staging, size);
  }
  return true;
}

static bool read_arrays(struct context *context) {
  SCOPED_FREE placed_ranges arrays = modules_list_arrays(context);
  IN_CONTEXT(context);
  bool is_whole = scope.pushed;
  EACH(array, &arrays) is_whole = is_whole && read_array(context, array);
  return is_whole;
}

bool readback_context(struct context *context) {
  struct channel *channel = context->channel;
  if (!channel || !lock_within(&state.lock, 2 * COPY_MS)) return !channel;
  main_lock();
  channels_read(false);
  uint64_t drops = channel->drops;
  bool is_alive = !channel->ended_ms;
  main_unlock();
  bool is_whole = is_alive && !state.pauses && read_arrays(context);
  if (is_whole) WITH_LOCK(channel->drops_made_good = drops);
  pthread_mutex_unlock(&state.lock);
  return is_whole;
}

bool readback_finds_fault(struct context *context) {
  if (!context->channel || !lock_within(&state.lock, COPY_MS)) return false;
  bool is_new = !state.pauses && !context->has_faulted && context_find(context->handle) == context &&
                is_fault(cuda.cuStreamQuery(context->stream));
  context->has_faulted |= is_new;
  pthread_mutex_unlock(&state.lock);
  return is_new;
}

void readback_after_drops(void) {
  SCOPED_FREE context_list contexts = contexts_list();
  WITH_LOCK(channels_read(false));
  EACH(context, &contexts) {
    const struct channel *channel = (*context)->channel;
    bool has_dropped;
    WITH_LOCK(has_dropped = channel && channel->drops != channel->drops_made_good);
    if (has_dropped) readback_context(*context);
  }
}

void readback_pause(void) {
  state.pauses++;
  if (lock_within(&state.lock, 2 * COPY_MS)) pthread_mutex_unlock(&state.lock);
}

void readback_resume(void) {
  state.pauses--;
}
