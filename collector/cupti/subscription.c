#include "collector/cupti/subscription.h"

#include <stdatomic.h>
#include <string.h>

#include "collector/cupti/own_calls.h"
#include "collector/cupti/profiler_buffers.h"

/* With room for newer CUPTIs: 13.0 has 7 and 807. */
enum { DOMAIN_COUNT = 12, ID_COUNT = 2048 };

enum { FOR_COLLECTOR = 1, FOR_PROFILER = 2, FOR_WATCH = 4 };

static struct {
  CUpti_SubscriberHandle subscriber;
  atomic_uchar wanted[DOMAIN_COUNT][ID_COUNT];
  _Atomic CUpti_CallbackFunc collector, profiler;
  void *_Atomic profiler_data;
  atomic_bool has_profiler;
  atomic_uint latest_correlation;
} state;

static bool is_in_range(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  return (unsigned)domain < DOMAIN_COUNT && id < ID_COUNT;
}

/* The program's module may load inside a call of ours, and ours is unloaded inside one of the program's. */
static bool is_own_event(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {
  if (domain != CUPTI_CB_DOMAIN_RESOURCE ||
      (id != CUPTI_CBID_RESOURCE_MODULE_LOADED && id != CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING))
    return inside_collector;
  const CUpti_ModuleResourceData *module = ((const CUpti_ResourceData *)data)->resourceDescriptor;
  return module->pCubin && memmem(module->pCubin, module->cubinSize, FENCE_KERNEL, sizeof FENCE_KERNEL);
}

static void note_call(CUpti_CallbackId id, const CUpti_CallbackData *call, bool is_watched) {
  uint32_t latest = atomic_load_explicit(&state.latest_correlation, memory_order_relaxed);
  if ((int32_t)(call->correlationId - latest) > 0)
    atomic_store_explicit(&state.latest_correlation, call->correlationId, memory_order_relaxed);
  if (!is_watched) return;
  own_calls_note(id, call);
  if (!inside_collector) profiler_buffers_borrow();
}

/* Our hooks are the inner pair, so that calls which the profiler makes in its own never fall between them. */
static void CUPTIAPI dispatch(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                              const void *data) {
  unsigned takers = is_in_range(domain, id) ? state.wanted[domain][id] : 0;
  const CUpti_CallbackData *call = domain == CUPTI_CB_DOMAIN_DRIVER_API ? data : NULL;
  bool is_exit = call && call->callbackSite == CUPTI_API_EXIT;
  if (call) note_call(id, call, takers & FOR_WATCH);
  if (takers & FOR_COLLECTOR && is_exit) state.collector(unused, domain, id, data);
  CUpti_CallbackFunc callback = takers & FOR_PROFILER ? state.profiler : NULL;
  if (callback && !is_own_event(domain, id, data)) callback(state.profiler_data, domain, id, data);
  if (takers & FOR_COLLECTOR && !is_exit) state.collector(unused, domain, id, data);
}

CUptiResult subscription_start(void) {
  return cuda.cuptiSubscribe(&state.subscriber, dispatch, NULL);
}

static void mark(unsigned taker, bool on, CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  if (on)
    state.wanted[domain][id] |= taker;
  else
    state.wanted[domain][id] &= ~taker;
}

/* Whoever tells CUPTI last has seen the final state. */
static CUptiResult set(unsigned taker, bool on, CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  if (!is_in_range(domain, id)) return CUPTI_ERROR_INVALID_PARAMETER;
  mark(taker, on, domain, id);
  for (;;) {
    bool is_wanted = state.wanted[domain][id];
    CUptiResult result = cuda.cuptiEnableCallback(is_wanted, state.subscriber, domain, id);
    if (result || is_wanted == (state.wanted[domain][id] != 0)) return result;
  }
}

/* Turning a whole domain off, even for a moment, would make the other side miss calls. */
static CUptiResult set_domain(unsigned taker, bool on, CUpti_CallbackDomain domain) {
  if (!domain || !is_in_range(domain, 0)) return CUPTI_ERROR_INVALID_PARAMETER;
  for (CUpti_CallbackId id = 0; id < ID_COUNT; id++) {
    if (on)
      mark(taker, true, domain, id);
    else if (state.wanted[domain][id] & taker && set(taker, false, domain, id))
      cuda.cuptiGetLastError(); /* it has no such id, which is not the profiler's fault */
  }
  return on ? cuda.cuptiEnableDomain(1, state.subscriber, domain) : CUPTI_SUCCESS;
}

CUptiResult subscription_want(CUpti_CallbackFunc callback, CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  state.collector = callback;
  return set(FOR_COLLECTOR, true, domain, id);
}

void subscription_watch_driver(bool on) {
  set_domain(FOR_WATCH, on, CUPTI_CB_DOMAIN_DRIVER_API);
}

uint32_t subscription_latest_correlation(void) {
  return state.latest_correlation;
}

bool profiler_is_subscribed(void) {
  return state.has_profiler;
}

CUptiResult profiler_subscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data) {
  if (!handle) return CUPTI_ERROR_INVALID_PARAMETER;
  if (atomic_exchange(&state.has_profiler, true)) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  state.profiler_data = data;
  state.profiler = callback;
  *handle = state.subscriber;
  return CUPTI_SUCCESS;
}

static bool is_profilers(CUpti_SubscriberHandle handle) {
  return state.has_profiler && handle == state.subscriber;
}

void subscription_drop_profiler(void) {
  state.profiler = NULL;
  for (int domain = 1; domain < DOMAIN_COUNT; domain++) set_domain(FOR_PROFILER, false, domain);
  state.has_profiler = false;
}

CUptiResult profiler_unsubscribe(CUpti_SubscriberHandle handle) {
  if (!is_profilers(handle)) return CUPTI_ERROR_INVALID_PARAMETER;
  subscription_drop_profiler();
  return CUPTI_SUCCESS;
}

CUptiResult profiler_enable_callback(uint32_t on, CUpti_SubscriberHandle handle, CUpti_CallbackDomain domain,
                                     CUpti_CallbackId id) {
  return is_profilers(handle) ? set(FOR_PROFILER, on, domain, id) : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult profiler_enable_domain(uint32_t on, CUpti_SubscriberHandle handle, CUpti_CallbackDomain domain) {
  return is_profilers(handle) ? set_domain(FOR_PROFILER, on, domain) : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult profiler_enable_all_domains(uint32_t on, CUpti_SubscriberHandle handle) {
  size_t count = 0;
  CUpti_DomainTable domains;
  CUptiResult result = cuda.cuptiSupportedDomains(&count, &domains);
  for (size_t i = 0; !result && i < count; i++) result = profiler_enable_domain(on, handle, domains[i]);
  return result;
}

CUptiResult profiler_get_callback_state(uint32_t *on, CUpti_SubscriberHandle handle,
                                        CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  if (!on || !is_profilers(handle) || !is_in_range(domain, id)) return CUPTI_ERROR_INVALID_PARAMETER;
  *on = (state.wanted[domain][id] & FOR_PROFILER) != 0;
  return CUPTI_SUCCESS;
}
