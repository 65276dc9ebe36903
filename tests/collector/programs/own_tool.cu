// A program that profiles itself with CUPTI. Its arguments are steps, and it prints all that it was told.
#include <cupti.h>

#include <mutex>

#include "scenario.h"

__global__ void hit(int probe) {
  for (long long start = clock64(); clock64() - start < 200000;) {
  }
  CUCOV_HIT(probe);
}

static std::mutex lock;
static std::map<std::string, int> told;
static CUpti_SubscriberHandle subscriber;
static cudaGraphExec_t graph;
static std::vector<CUpti_ActivityKind> kinds = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                                CUPTI_ACTIVITY_KIND_MEMCPY,
                                                CUPTI_ACTIVITY_KIND_MEMSET,
                                                CUPTI_ACTIVITY_KIND_DRIVER,
                                                CUPTI_ACTIVITY_KIND_RUNTIME,
                                                CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,
                                                CUPTI_ACTIVITY_KIND_MEMORY2,
                                                CUPTI_ACTIVITY_KIND_CUDA_EVENT};

static void note(const std::string &what) {
  std::lock_guard<std::mutex> guard(lock);
  told[what]++;
}

static void on_event(void *, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API || domain == CUPTI_CB_DOMAIN_RUNTIME_API)
    note(std::string("call ") + static_cast<const CUpti_CallbackData *>(data)->functionName);
  else
    note("event " + std::to_string(domain) + " " + std::to_string(id));
}

static void request(uint8_t **buffer, size_t *size, size_t *most) {
  *buffer = static_cast<uint8_t *>(calloc(1, *size = 1 << 20));
  *most = 0;
}

static void complete(CUcontext, uint32_t, uint8_t *buffer, size_t, size_t used) {
  for (CUpti_Activity *record = nullptr; !cuptiActivityGetNextRecord(buffer, used, &record);) {
    auto kernel = reinterpret_cast<CUpti_ActivityKernel9 *>(record);
    if (record->kind == kinds[0]) std::fprintf(stderr, "ticks %lu\n", kernel->end - kernel->start);
    if (record->kind == kinds[0])
      note(std::string(kernel->end > kernel->start ? "kernel " : "untimed kernel ") + kernel->name);
    else if (record->kind == CUPTI_ACTIVITY_KIND_DRIVER)
      note("record of driver call " + std::to_string(reinterpret_cast<CUpti_ActivityAPI *>(record)->cbid));
    else
      note("record of kind " + std::to_string(record->kind));
  }
  free(buffer);
}

static uint64_t fast_clock() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return 7 * (now.tv_sec * 1000000000ull + now.tv_nsec);
}

// Three launches: by the runtime, by the driver, and in a graph. The collector's thread has a turn meanwhile.
static void work() {
  static int probe;
  cudaStream_t stream = new_stream();
  hit<<<1, 1, 0, stream>>>(++probe);
  cudaFunction_t function;
  CHECK(cudaGetFuncBySymbol(&function, (void *)hit));
  void *parameters[] = {&++probe};
  CHECK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, parameters, nullptr));
  graph = instantiate(capture(stream, [&] { hit<<<1, 1, 0, stream>>>(++probe); }));
  CHECK(cuGraphLaunch(graph, stream));
  finish();
  usleep(250000);
}

static void take(const std::string &step) {
  if (step == "replay") CHECK(cudaGraphLaunch(graph, nullptr));
  if (step == "start" || step == "replay") finish();
  if (step == "graphs") kinds.push_back(CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
  if (step == "work") work();
  if (step == "subscribe") CHECK(cuptiSubscribe(&subscriber, on_event, nullptr));
  if (step == "subscribe") CHECK(cuptiEnableAllDomains(1, subscriber));
  if (step == "unsubscribe") CHECK(cuptiUnsubscribe(subscriber));
  if (step == "serial") kinds[0] = CUPTI_ACTIVITY_KIND_KERNEL;
  if (step == "clock") CHECK(cuptiActivityRegisterTimestampCallback(fast_clock));
  if (step == "record") CHECK(cuptiActivityRegisterCallbacks(request, complete));
  for (CUpti_ActivityKind kind : kinds) {
    if (step == "record") CHECK(cuptiActivityEnable(kind));
    if (step == "stop") CHECK(cuptiActivityDisable(kind));
  }
  if (step == "stop") CHECK(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
  if (step == "finalize") CHECK(cuptiFinalize());
}

SCENARIO(steps) {
  for (char **step = arguments; *step; step++) take(*step);
  for (const auto &[what, count] : told) std::printf("%s: %d\n", what.c_str(), count);
}
