/* A profiler inside the program, which play.c loads. It is linked to CUPTI or, with LOOKS_UP, opens it. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "tests/collector/fake/fake.h"

long cuptiSumOfTen(long, long, long, long, long, long, long, long, long, long);

#ifdef LOOKS_UP
#define CUPTI(name) ((__typeof__(&(name)))dlsym(dlopen(LOOKS_UP, RTLD_LAZY), #name))
#else
#define CUPTI(name) name
#endif

#define CHECK(name, ...) report(#name, CUPTI(name)(__VA_ARGS__))

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* the program may hold up `complete` with it */
static CUpti_SubscriberHandle subscriber;
static CUpti_ActivityKind kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
static _Atomic int buffers_out, calls, modules, kernels, strangers, ticks;

static void report(const char *name, CUptiResult result) {
  if (result) printf("%s gave %d\n", name, result);
}

static void on_event(void *data, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *event) {
  if (data != &subscriber) abort();
  if (domain == CUPTI_CB_DOMAIN_RESOURCE)
    modules += id == CUPTI_CBID_RESOURCE_MODULE_LOADED;
  else
    calls += ((const CUpti_CallbackData *)event)->callbackSite == CUPTI_API_ENTER;
}

static void request(uint8_t **buffer, size_t *size, size_t *most) {
  *size = 3 * sizeof(CUpti_ActivityKernel9);
  *buffer = calloc(1, *size);
  *most = 0;
  buffers_out++;
}

static void complete(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size, size_t used) {
  (void)context, (void)stream, (void)size;
  for (CUpti_Activity *at = NULL; !CUPTI(cuptiActivityGetNextRecord)(buffer, used, &at);) {
    const CUpti_ActivityKernel9 *kernel = (void *)at;
    if (at->kind == kind && !strcmp(kernel->name, "in_plugin"))
      kernels++;
    else
      strangers++;
    ticks = (int)(kernel->end - kernel->start);
  }
  pthread_mutex_lock(&lock);
  free(buffer);
  pthread_mutex_unlock(&lock);
  buffers_out--;
}

static uint64_t fast_clock(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (now.tv_sec * UINT64_C(1000000000) + now.tv_nsec) * TICKS_A_NANOSECOND;
}

static void print_facts(void) {
  uint32_t version = 0;
  Dl_info info = {0};
  CHECK(cuptiGetVersion, &version);
  dladdr((void *)CUPTI(cuptiUnsubscribe), &info);
  printf("version %u, sum %ld, file %s, next %s\n", version,
         CUPTI(cuptiSumOfTen)(1, 2, 3, 4, 5, 6, 7, 8, 9, 10), basename(info.dli_fname),
         dlsym(RTLD_NEXT, "play_steps") ? "is the program" : "is past the tool");
}

__attribute__((visibility("default"))) void tool_step(const char *step) {
  if (!strcmp(step, "subscribe")) {
    CHECK(cuptiSubscribe, &subscriber, on_event, &subscriber);
    CHECK(cuptiEnableDomain, 1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
    CHECK(cuptiEnableCallback, 1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED);
  } else if (!strcmp(step, "mute")) {
    CHECK(cuptiEnableDomain, 0, subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
  } else if (!strcmp(step, "unsubscribe")) {
    CHECK(cuptiUnsubscribe, subscriber);
  } else if (!strcmp(step, "serial")) {
    kind = CUPTI_ACTIVITY_KIND_KERNEL;
  } else if (!strcmp(step, "clock")) {
    CHECK(cuptiActivityRegisterTimestampCallback, fast_clock);
  } else if (!strcmp(step, "record")) {
    CHECK(cuptiActivityRegisterCallbacks, request, complete);
    CHECK(cuptiActivityEnable, kind);
  } else if (!strcmp(step, "stop")) {
    CHECK(cuptiActivityDisable, kind);
  } else if (!strcmp(step, "flush")) { /* as PyTorch does */
    if (buffers_out) CHECK(cuptiActivityFlushAll, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  } else if (!strcmp(step, "finalize")) {
    report("cuptiFinalize", CUPTI(cuptiFinalize)());
  } else if (!strcmp(step, "lock")) {
    pthread_mutex_lock(&lock);
  } else if (!strcmp(step, "unlock")) {
    pthread_mutex_unlock(&lock);
  } else if (!strcmp(step, "facts")) {
    print_facts();
  } else {
    printf("calls %d, modules %d, kernels %d, strangers %d, ticks %d, buffers out %d\n", calls, modules,
           kernels, strangers, ticks, buffers_out);
  }
}
