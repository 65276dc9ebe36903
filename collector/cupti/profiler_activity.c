#include "collector/cupti/profiler_activity.h"

#include <pthread.h>
#include <stdatomic.h>

#include "collector/cupti/profiler_buffers.h"
#include "collector/cupti/subscription.h"
#include "common/list.h"

#define CONCURRENT CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL
#define SERIAL CUPTI_ACTIVITY_KIND_KERNEL

/* CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER, which CUDA 12.0 lacks. */
enum { BUFFER_PER_THREAD = 9 };

struct activity_request {
  CUcontext context; /* NULL for all */
  CUpti_ActivityKind kind;
};

/* The profiler turned kernel records on or off after the call with this correlation id. */
struct kernel_switch {
  uint32_t correlation, context_id; /* the second is 0 for all */
  bool is_on;
};

static struct {
  pthread_mutex_t lock; /* never held while CUPTI is called */
  LIST(struct activity_request) requests;
  LIST(struct kernel_switch) changes;
  bool awaits_kernels; /* it wants them, or did and has not flushed since */
  atomic_bool is_recording, has_traced_graphs;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool is_of_kernels(CUpti_ActivityKind kind) {
  return kind == CONCURRENT || kind == SERIAL;
}

static CUptiResult tell_cupti(struct activity_request request, bool on) {
  if (!request.context) return (on ? cuda.cuptiActivityEnable : cuda.cuptiActivityDisable)(request.kind);
  return (on ? cuda.cuptiActivityEnableContext : cuda.cuptiActivityDisableContext)(request.context,
                                                                                   request.kind);
}

bool profiler_wants_kind(CUpti_ActivityKind kind) {
  bool found = false;
  HOLD(&state.lock);
  EACH(request, &state.requests) found |= request->kind == kind;
  return found;
}

/* CUPTI has one of the two kinds of kernel record on at most, and either serves the collector. */
static CUptiResult apply(struct activity_request request, bool on) {
  if (request.kind == CONCURRENT && !on) return CUPTI_SUCCESS;
  if (request.kind != SERIAL || profiler_wants_kind(CONCURRENT)) return tell_cupti(request, on);
  struct activity_request ours = {request.context, CONCURRENT};
  if (on) tell_cupti(ours, false);
  CUptiResult result = tell_cupti(request, on);
  if (!on || result) tell_cupti(ours, true);
  return result;
}

/* A request for all contexts replaces those for one. */
static void remember(struct activity_request request, bool on) {
  size_t kept = 0;
  EACH(old, &state.requests)
    if (old->kind != request.kind || (request.context && old->context != request.context))
      state.requests.items[kept++] = *old;
  state.requests.count = kept;
  if (on) (void)LIST_TRY_ADD(&state.requests, request);
}

static CUptiResult set(struct activity_request request, bool on) {
  struct kernel_switch change = {subscription_latest_correlation(), 0, on};
  CUptiResult result =
      request.context ? cuda.cuptiGetContextId(request.context, &change.context_id) : CUPTI_SUCCESS;
  if (result) return result;
  bool changes_kernels = is_of_kernels(request.kind) && (on || profiler_wants_kind(request.kind));
  if (on && !state.is_recording) subscription_watch_driver(true);
  if (on && request.kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE) state.has_traced_graphs = true;
  result = apply(request, on);
  pthread_mutex_lock(&state.lock);
  if (!result) remember(request, on);
  if (!result && changes_kernels) {
    (void)LIST_TRY_ADD(&state.changes, change);
    state.awaits_kernels = true;
  }
  state.is_recording = state.requests.count != 0;
  pthread_mutex_unlock(&state.lock);
  if (!state.is_recording) subscription_watch_driver(false);
  return result;
}

CUptiResult profiler_enable(CUpti_ActivityKind kind) {
  return set((struct activity_request){NULL, kind}, true);
}

CUptiResult profiler_disable(CUpti_ActivityKind kind) {
  return set((struct activity_request){NULL, kind}, false);
}

CUptiResult profiler_enable_in(CUcontext context, CUpti_ActivityKind kind) {
  return context ? set((struct activity_request){context, kind}, true) : CUPTI_ERROR_INVALID_CONTEXT;
}

CUptiResult profiler_disable_in(CUcontext context, CUpti_ActivityKind kind) {
  return context ? set((struct activity_request){context, kind}, false) : CUPTI_ERROR_INVALID_CONTEXT;
}

/* CUPTI's buffers are ours, and how it shares them among threads must not change while it records. */
CUptiResult profiler_set_attribute(CUpti_ActivityAttribute attribute, size_t *size, void *value) {
  return (int)attribute == BUFFER_PER_THREAD ? CUPTI_SUCCESS
                                             : cuda.cuptiActivitySetAttribute(attribute, size, value);
}

bool profiler_is_recording(void) {
  return state.is_recording;
}

/* The kernels in a conditional node have no correlation id. */
static bool wanted_at_launch(const CUpti_ActivityKernel9 *kernel) {
  if (!kernel->correlationId) return state.awaits_kernels;
  for (size_t i = state.changes.count; i--;) {
    const struct kernel_switch *change = &state.changes.items[i];
    if ((int32_t)(kernel->correlationId - change->correlation) > 0 &&
        (!change->context_id || change->context_id == kernel->contextId))
      return change->is_on;
  }
  return false;
}

bool profiler_activity_wants(const CUpti_Activity *record) {
  if (record->kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE) return state.has_traced_graphs;
  if (!is_of_kernels(record->kind)) return true;
  HOLD(&state.lock);
  return wanted_at_launch((const CUpti_ActivityKernel9 *)record);
}

void profiler_activity_note_flush(void) {
  HOLD(&state.lock);
  state.awaits_kernels = false;
  EACH(request, &state.requests) state.awaits_kernels |= is_of_kernels(request->kind);
}

void profiler_activity_end(void) {
  SCOPED_FREE LIST(struct activity_request) left = {0};
  pthread_mutex_lock(&state.lock);
  EACH(request, &state.requests) (void)LIST_TRY_ADD(&left, *request);
  pthread_mutex_unlock(&state.lock);
  EACH(request, &left) set(*request, false);
  profiler_buffers_end();
  pthread_mutex_lock(&state.lock);
  state.requests.count = state.changes.count = 0; /* also those of contexts that are gone */
  state.awaits_kernels = false;
  state.is_recording = false;
  pthread_mutex_unlock(&state.lock);
  subscription_watch_driver(false);
}
