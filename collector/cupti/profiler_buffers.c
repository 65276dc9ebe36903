#include "collector/cupti/profiler_buffers.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "collector/cupti/own_calls.h"
#include "collector/cupti/profiler_activity.h"

static struct {
  _Atomic CUpti_BuffersCallbackRequestFunc request;
  _Atomic CUpti_BuffersCallbackCompleteFunc complete;
  atomic_size_t dropped;
  /* Held while the profiler's functions run, which may call CUPTI; so a call to the driver only tries it. */
  pthread_mutex_t lock;
  uint8_t *bytes;                 /* the buffer that is borrowed */
  size_t size, used, count, most; /* the last two in records; 0 for no limit */
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};

CUptiResult profiler_register_buffers(CUpti_BuffersCallbackRequestFunc new_request,
                                      CUpti_BuffersCallbackCompleteFunc new_complete) {
  if (!new_request || !new_complete) return CUPTI_ERROR_INVALID_PARAMETER;
  state.complete = new_complete;
  state.request = new_request;
  return CUPTI_SUCCESS;
}

static void borrow(void) {
  CUpti_BuffersCallbackRequestFunc ask = state.request;
  if (!ask || state.bytes) return;
  state.size = state.used = state.count = state.most = 0;
  ask(&state.bytes, &state.size, &state.most);
}

static void give_back(void) {
  if (state.bytes) state.complete(NULL, 0, state.bytes, state.size, state.used);
  state.bytes = NULL;
}

void profiler_buffers_borrow(void) {
  if (pthread_mutex_trylock(&state.lock)) return;
  borrow();
  pthread_mutex_unlock(&state.lock);
}

static bool has_room(size_t size) {
  return state.bytes && size <= state.size - state.used && (!state.most || state.count < state.most);
}

/* A profiler with no buffer out may take it that no record is due, and not flush. So the new one comes first.
 */
static void borrow_another(void) {
  uint8_t *full = state.bytes;
  size_t size = state.size, used = state.used;
  state.bytes = NULL;
  borrow();
  if (full) state.complete(NULL, 0, full, size, used);
}

/* CUPTI makes records of the overhead of our flushes, which must not wake a profiler that has finished. */
static void copy_record(const CUpti_Activity *record, size_t size) {
  if (own_calls_made(record) || !profiler_activity_wants(record)) return;
  if (record->kind == CUPTI_ACTIVITY_KIND_OVERHEAD && !state.bytes) return;
  if (!has_room(size)) borrow_another();
  if (!has_room(size)) {
    state.dropped++;
    return;
  }
  memcpy(state.bytes + state.used, record, size);
  state.used += size;
  state.count++;
}

/* A record does not say how long it is. The next one starts where it ends. */
void profiler_buffers_copy(uint8_t *records, size_t size) {
  CUpti_Activity *record = NULL;
  if (!state.request || !size || cuda.cuptiActivityGetNextRecord(records, size, &record)) return;
  HOLD(&state.lock);
  for (CUpti_Activity *next = record; record; record = next) {
    if (cuda.cuptiActivityGetNextRecord(records, size, &next)) next = NULL;
    copy_record(record, (next ? (uint8_t *)next : records + size) - (uint8_t *)record);
  }
}

CUptiResult profiler_flush_all(uint32_t flags) {
  CUptiResult result = cuda.cuptiActivityFlushAll(flags);
  pthread_mutex_lock(&state.lock);
  give_back();
  pthread_mutex_unlock(&state.lock);
  profiler_activity_note_flush();
  return result;
}

CUptiResult profiler_flush(CUcontext context, uint32_t stream, uint32_t flags) {
  (void)context, (void)stream;
  return profiler_flush_all(flags);
}

CUptiResult profiler_count_dropped(CUcontext context, uint32_t stream, size_t *count) {
  CUptiResult result = cuda.cuptiActivityGetNumDroppedRecords(context, stream, count);
  if (!result) *count += atomic_exchange(&state.dropped, 0);
  return result;
}

void profiler_buffers_end(void) {
  profiler_flush_all(0);
  HOLD(&state.lock);
  give_back();
  state.request = NULL;
}
