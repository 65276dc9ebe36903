#include "collector/cupti/activity_records.h"

#include <stdlib.h>

#include "collector/base/output.h"
#include "collector/base/threads.h"
#include "collector/code/cubins.h"
#include "collector/code/plain_kernels.h"
#include "collector/cupti/profiler_activity.h"
#include "collector/cupti/profiler_buffers.h"
#include "collector/cupti/profiler_clock.h"
#include "collector/log/channels.h"
#include "collector/log/launches.h"

enum { BUFFER_BYTES = 256 << 10, MAX_BUFFERS = 1024 };

struct loan {
  struct member member; /* keyed by the buffer */
  uint64_t serial;
};

static struct {
  /* Never held while CUPTI is called, and apart from the main one since launches ask for buffers. */
  pthread_mutex_t lock;
  struct index lent;
  uint64_t loans;
  atomic_bool are_ours; /* else another tool's buffers would be flushed */
  atomic_uint deliveries;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER, .lent = {.has_own_lock = true}};

static void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *size, size_t *max_records) {
  SHIELD_CALLER;
  pthread_mutex_lock(&state.lock);
  *buffer = state.lent.count < MAX_BUFFERS ? calloc(1, BUFFER_BYTES) : NULL;
  struct loan *loan = *buffer ? index_create(&state.lent, KEY(*buffer, 0), sizeof *loan) : NULL;
  if (loan) {
    loan->serial = ++state.loans;
  } else {
    free(*buffer);
    *buffer = NULL;
  }
  pthread_mutex_unlock(&state.lock);
  *size = *buffer ? BUFFER_BYTES : 0;
  *max_records = 0;
}

/* Every version of the record since CUDA 12.0 has these fields in the same places. */
static struct record record_of(const CUpti_ActivityKernel9 *kernel) {
  bool has_times = kernel->start && kernel->end >= kernel->start;
  return (struct record){.name = kernel->name,
                         .grid_id = kernel->gridId,
                         .start_ns = has_times ? kernel->start : 0,
                         .end_ns = has_times ? kernel->end : 0,
                         .correlation = kernel->correlationId,
                         .context_id = kernel->contextId,
                         .stream = kernel->streamId,
                         .grid = {kernel->gridX, kernel->gridY, kernel->gridZ},
                         .block = {kernel->blockX, kernel->blockY, kernel->blockZ},
                         .in_graph = kernel->graphId != 0};
}

static bool stands(const struct loan *seen) {
  const struct loan *loan = index_find(&state.lent, seen->member.key);
  return loan && loan->serial == seen->serial;
}

static bool is_outstanding(const struct loan *seen) {
  HOLD(&state.lock);
  return stands(seen);
}

/* With a loan, these are a copy of its buffer, and count only if the buffer itself has not come meanwhile. */
static void add_records(uint8_t *buffer, size_t size, const struct loan *loan) {
  SCOPED_FREE LIST(struct record) records = {0};
  struct clock_scale scale = profiler_clock_scale();
  for (CUpti_Activity *at = NULL; size && !cuda.cuptiActivityGetNextRecord(buffer, size, &at);) {
    if (at->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && at->kind != CUPTI_ACTIVITY_KIND_KERNEL) continue;
    struct record record = record_of((const CUpti_ActivityKernel9 *)at);
    profiler_clock_convert(&scale, &record.start_ns, &record.end_ns);
    if ((int64_t)record.grid_id > 0) (void)LIST_TRY_ADD(&records, record);
  }
  HOLD_MAIN_LOCK;
  if (records.count && cubins_exist()) channels_read(true);
  if (loan && !is_outstanding(loan)) records.count = 0;
  EACH(record, &records) launches_add_record(record, !loan);
  if (!loan)
    EACH(record, &records) plain_kernels_note(record->name);
  launches_write_ended();
}

/* Another CUPTI client may have lent the buffer, before we took its place. */
static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used) {
  (void)context, (void)stream, (void)size;
  SHIELD_CALLER;
  pthread_mutex_lock(&state.lock);
  struct loan *loan = index_find(&state.lent, KEY(buffer, 0));
  bool is_ours = loan != NULL;
  if (loan) index_destroy(&state.lent, loan);
  pthread_mutex_unlock(&state.lock);
  if (buffer) {
    add_records(buffer, used, NULL);
    profiler_buffers_copy(buffer, used);
  }
  if (is_ours) free(buffer);
  state.deliveries++;
}

CUptiResult records_take_buffers(void) {
  CUptiResult result = cuda.cuptiActivityRegisterCallbacks(lend_buffer, take_buffer);
  state.are_ours = !result;
  return result;
}

/* It is refused while the profiler has the serial kind on, which serves as well. */
CUptiResult records_start(void) {
  CUptiResult result = cuda.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  return result == CUPTI_ERROR_NOT_COMPATIBLE && profiler_is_recording() ? CUPTI_SUCCESS : result;
}

unsigned records_count_deliveries(void) {
  return state.deliveries;
}

void records_fetch(bool forced) {
  if (state.are_ours) cuda.cuptiActivityFlushAll(forced ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
}

bool records_fetch_all(void) {
  bool is_forced = !profiler_is_recording();
  records_fetch(is_forced);
  return is_forced;
}

/* CUPTI may be writing meanwhile. */
__attribute__((no_sanitize("thread"))) static void copy_racily(uint64_t *to, const volatile uint64_t *from) {
  for (size_t i = 0; i < BUFFER_BYTES / sizeof *to; i++) to[i] = from[i];
}

static bool copy_if_lent(uint64_t *copy, const struct loan *loan) {
  HOLD(&state.lock);
  bool is_lent = stands(loan);
  if (is_lent) copy_racily(copy, (const uint64_t *)loan->member.key.first);
  return is_lent;
}

/* What two looks, a moment apart, agree on was not being written. */
static size_t settled_bytes(const uint64_t *first, const uint64_t *second) {
  size_t same = 0;
  while (same < BUFFER_BYTES / sizeof *first && first[same] == second[same]) same++;
  size_t bytes = same * sizeof *first, record = sizeof(CUpti_ActivityKernel9);
  if (bytes == BUFFER_BYTES) return bytes;
  return bytes > record ? bytes - record : 0;
}

bool records_peek(void) {
  SCOPED_FREE LIST(struct loan) buffers = {0};
  pthread_mutex_lock(&state.lock);
  EACH_MEMBER(struct loan, loan, &state.lent) (void)LIST_TRY_ADD(&buffers, *loan);
  pthread_mutex_unlock(&state.lock);
  uint64_t *first = buffers.count ? calloc(2, BUFFER_BYTES) : NULL;
  uint64_t *second = first ? first + BUFFER_BYTES / sizeof *first : NULL;
  EACH(loan, &buffers)
    if (first && copy_if_lent(first, loan) && copy_if_lent(second, loan))
      add_records((uint8_t *)first, settled_bytes(first, second), loan);
  free(first);
  return buffers.count != 0;
}
