#include "collector/cupti/profiler_buffers.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "collector/cupti/own_calls.h"
#include "collector/cupti/profiler_activity.h"

static _Atomic CUpti_BuffersCallbackRequestFunc request;
static _Atomic CUpti_BuffersCallbackCompleteFunc complete;
static atomic_size_t dropped;

/* Held while the profiler's two functions run, which may call CUPTI; so a call to the driver only tries it.
 */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
  uint8_t *bytes;
  size_t size, used, count, most; /* the last two in records; 0 for no limit */
} borrowed;

CUptiResult profiler_register_buffers(CUpti_BuffersCallbackRequestFunc new_request,
                                      CUpti_BuffersCallbackCompleteFunc new_complete) {
  if (!new_request || !new_complete) return CUPTI_ERROR_INVALID_PARAMETER;
  complete = new_complete;
  request = new_request;
  return CUPTI_SUCCESS;
}

static void borrow(void) {
  CUpti_BuffersCallbackRequestFunc ask = request;
  if (!ask || borrowed.bytes) return;
  borrowed.size = borrowed.used = borrowed.count = borrowed.most = 0;
  ask(&borrowed.bytes, &borrowed.size, &borrowed.most);
}

static void give_back(void) {
  if (borrowed.bytes) complete(NULL, 0, borrowed.bytes, borrowed.size, borrowed.used);
  borrowed.bytes = NULL;
}

void profiler_buffers_borrow(void) {
  if (pthread_mutex_trylock(&lock)) return;
  borrow();
  pthread_mutex_unlock(&lock);
}

static bool has_room(size_t size) {
  return borrowed.bytes && size <= borrowed.size - borrowed.used &&
         (!borrowed.most || borrowed.count < borrowed.most);
}

/* CUPTI makes records of the overhead of our flushes, which must not wake a profiler that has finished. */
static void copy_record(const CUpti_Activity *record, size_t size) {
  if (own_calls_made(record) || !profiler_activity_wants(record)) return;
  if (record->kind == CUPTI_ACTIVITY_KIND_OVERHEAD && !borrowed.bytes) return;
  if (!has_room(size)) give_back();
  borrow();
  if (!has_room(size)) {
    dropped++;
    return;
  }
  memcpy(borrowed.bytes + borrowed.used, record, size);
  borrowed.used += size;
  borrowed.count++;
}

/* A record does not say how long it is. The next one starts where it ends. */
void profiler_buffers_copy(uint8_t *records, size_t size) {
  CUpti_Activity *record = NULL;
  if (!request || !size || cuda.cuptiActivityGetNextRecord(records, size, &record)) return;
  HOLD(&lock);
  for (CUpti_Activity *next = record; record; record = next) {
    if (cuda.cuptiActivityGetNextRecord(records, size, &next)) next = NULL;
    copy_record(record, (next ? (uint8_t *)next : records + size) - (uint8_t *)record);
  }
}

CUptiResult profiler_flush_all(uint32_t flags) {
  CUptiResult result = cuda.cuptiActivityFlushAll(flags);
  pthread_mutex_lock(&lock);
  give_back();
  pthread_mutex_unlock(&lock);
  profiler_activity_note_flush();
  return result;
}

CUptiResult profiler_flush(CUcontext context, uint32_t stream, uint32_t flags) {
  (void)context, (void)stream;
  return profiler_flush_all(flags);
}

CUptiResult profiler_count_dropped(CUcontext context, uint32_t stream, size_t *count) {
  CUptiResult result = cuda.cuptiActivityGetNumDroppedRecords(context, stream, count);
  if (!result) *count += atomic_exchange(&dropped, 0);
  return result;
}

void profiler_buffers_end(void) {
  profiler_flush_all(0);
  HOLD(&lock);
  give_back();
  request = NULL;
}
