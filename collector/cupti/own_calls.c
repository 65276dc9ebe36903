#include "collector/cupti/own_calls.h"

#include <stdatomic.h>
#include <string.h>

enum { REMEMBERED = 1 << 16 };

/* A call from inside a callback has the correlation id of the program's call around it. */
struct own_calls {
  atomic_uint correlation;
  atomic_ushort outer; /* the program's function, or 0 */
  atomic_uchar twins;  /* our calls of that same function; they end first */
  atomic_bool used_memory;
};

static struct own_calls remembered[REMEMBERED];

void own_calls_note(CUpti_CallbackId id, const CUpti_CallbackData *call) {
  static _Thread_local uint32_t outer_correlation, outer;
  if (!inside_collector) {
    outer_correlation = call->correlationId;
    outer = id;
  }
  if (!inside_collector || call->callbackSite != CUPTI_API_ENTER) return;
  struct own_calls *calls = &remembered[call->correlationId % REMEMBERED];
  if (calls->correlation != call->correlationId) {
    calls->outer = outer_correlation == call->correlationId ? outer : 0;
    calls->twins = 0;
    calls->used_memory = false;
    calls->correlation = call->correlationId;
  }
  if (id == calls->outer) calls->twins++;
  if (call->functionName && !strncmp(call->functionName, "cuMem", strlen("cuMem"))) calls->used_memory = true;
}

static struct own_calls *find(uint32_t correlation) {
  struct own_calls *calls = &remembered[correlation % REMEMBERED];
  return correlation && calls->correlation == correlation ? calls : NULL;
}

static bool is_own_call(const CUpti_ActivityAPI *record) {
  struct own_calls *calls = find(record->correlationId);
  if (!calls || record->cbid != calls->outer) return calls != NULL;
  if (!calls->twins) return false;
  calls->twins--;
  return true;
}

/* No hook of a call that copies or allocates does so itself. */
static bool used_memory(uint32_t correlation) {
  const struct own_calls *calls = find(correlation);
  return calls && calls->used_memory;
}

/* Later versions of these records have the same fields in the same places. */
bool own_calls_made(const CUpti_Activity *record) {
  switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_KERNEL:
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return is_own_kernel(((const CUpti_ActivityKernel9 *)record)->name);
    case CUPTI_ACTIVITY_KIND_DRIVER:
      return is_own_call((const CUpti_ActivityAPI *)record);
    case CUPTI_ACTIVITY_KIND_SYNCHRONIZATION:
      return find(((const CUpti_ActivitySynchronization *)record)->correlationId);
    case CUPTI_ACTIVITY_KIND_CUDA_EVENT:
      return find(((const CUpti_ActivityCudaEvent *)record)->correlationId);
    case CUPTI_ACTIVITY_KIND_STREAM:
      return used_memory(((const CUpti_ActivityStream *)record)->correlationId);
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return used_memory(((const CUpti_ActivityMemcpy5 *)record)->correlationId);
    case CUPTI_ACTIVITY_KIND_MEMSET:
      return used_memory(((const CUpti_ActivityMemset4 *)record)->correlationId);
    case CUPTI_ACTIVITY_KIND_MEMORY2:
      return used_memory(((const CUpti_ActivityMemory3 *)record)->correlationId);
    default:
      return false;
  }
}
