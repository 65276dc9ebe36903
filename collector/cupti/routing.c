#include "collector/cupti/routing.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>

#include "collector/base/threads.h"
#include "collector/cupti/activity_records.h"
#include "collector/cupti/late_redirect.h"
#include "collector/cupti/profiler_activity.h"
#include "collector/cupti/profiler_buffers.h"
#include "collector/cupti/profiler_clock.h"
#include "collector/cupti/subscription.h"
#include "common/list.h"

static struct {
  struct error cupti_error;
  bool has_cupti, may_have_run; /* the second: the program could call it before it was redirected */
  struct cupti_claim claim;
  atomic_bool has_claimed;
} state;

static _Thread_local bool is_opening_cupti;

static void open_cupti_once(void) {
  static struct cuda_library cupti;
  is_opening_cupti = true;
  state.has_cupti = cuda_open_cupti(cuda.version, &cupti, &state.cupti_error);
  dlerror();
  if (state.has_cupti && !cupti.was_loaded) late_hide_library(cupti.handle);
  late_redirect_cupti();
  state.may_have_run = cupti.was_loaded && !late_redirect_is_needless();
  const char *suffix = state.has_cupti ? strstr(cupti.path, CUPTI_NAME ".") : NULL;
  if (suffix) cuda.cupti_version = (int)strtol(suffix + strlen(CUPTI_NAME "."), NULL, 10);
  state.has_cupti = state.has_cupti && driver_import_cupti(&cupti, &state.cupti_error);
  is_opening_cupti = false;
}

bool cupti_open(struct error *error) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, open_cupti_once);
  if (!state.has_cupti) *error = state.cupti_error;
  return state.has_cupti;
}

static long count_threads(void) {
  struct stat status;
  return stat("/proc/self/task", &status) ? 0 : (long)status.st_nlink;
}

/* CUPTI does not tell whether it has buffer callbacks. But it starts its thread at the first call. */
static void claim_once(void) {
  long threads = count_threads();
  state.claim.subscription = subscription_start();
  bool was_in_use = state.may_have_run && count_threads() <= threads;
  state.claim.has_buffers = !state.claim.subscription && !was_in_use && !records_take_buffers();
  state.has_claimed = true;
}

struct cupti_claim cupti_claim(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, claim_once);
  return state.claim;
}

/* CUPTI runs on for the collector, and forgets the profiler. */
static CUptiResult finalize(void) {
  profiler_activity_end();
  profiler_clock_end();
  subscription_drop_profiler();
  return CUPTI_SUCCESS;
}

struct stand_in {
  const char *name;
  any_function function;
  bool needs_buffers;
};

static const struct stand_in stand_ins[] = {
    {"cuptiSubscribe", (any_function)profiler_subscribe, false},
    {"cuptiSubscribe_v2", (any_function)profiler_subscribe, false},
    {"cuptiUnsubscribe", (any_function)profiler_unsubscribe, false},
    {"cuptiEnableCallback", (any_function)profiler_enable_callback, false},
    {"cuptiEnableDomain", (any_function)profiler_enable_domain, false},
    {"cuptiEnableAllDomains", (any_function)profiler_enable_all_domains, false},
    {"cuptiGetCallbackState", (any_function)profiler_get_callback_state, false},
    {"cuptiActivityRegisterCallbacks", (any_function)profiler_register_buffers, true},
    {"cuptiActivityGetNumDroppedRecords", (any_function)profiler_count_dropped, true},
    {"cuptiActivityFlushAll", (any_function)profiler_flush_all, true},
    {"cuptiActivityFlush", (any_function)profiler_flush, true},
    {"cuptiActivityEnable", (any_function)profiler_enable, true},
    {"cuptiActivityDisable", (any_function)profiler_disable, true},
    {"cuptiActivityEnableContext", (any_function)profiler_enable_in, true},
    {"cuptiActivityDisableContext", (any_function)profiler_disable_in, true},
    {"cuptiActivitySetAttribute", (any_function)profiler_set_attribute, true},
    {"cuptiActivityRegisterTimestampCallback", (any_function)profiler_set_clock, true},
    {"cuptiFinalize", (any_function)finalize, true},
};

static const struct stand_in *stand_in_for(const char *name) {
  for (size_t i = 0; i < LENGTH(stand_ins); i++)
    if (!strcmp(stand_ins[i].name, name)) return &stand_ins[i];
  return NULL;
}

/* Only a call that needs a stand-in makes us take CUPTI: a process may ask for the version, and then fork. */
static any_function choose(const struct redirection *called) {
  if (!cupti_open(&(struct error){0}) || !cuda.cupti_redirection) return called->original;
  late_redirect_dladdr(called->pool);
  const struct stand_in *stand_in = stand_in_for(called->name);
  if (stand_in) cupti_claim();
  if (state.has_claimed && state.claim.subscription) return called->original;
  if (stand_in && (state.claim.has_buffers || !stand_in->needs_buffers)) return stand_in->function;
  any_function in_our_copy = redirect_sibling(cuda.cupti_redirection, called->name);
  return in_our_copy ? in_our_copy : called->original;
}

any_function cupti_route(struct redirection *called) {
  any_function destination = called->destination;
  if (destination) return destination;
  if (is_opening_cupti) return (cuda.cupti_redirection = called)->original;
  SHIELD_CALLER;
  bool was_decided = state.has_claimed;
  destination = choose(called);
  if (was_decided) called->destination = destination;
  return destination;
}
