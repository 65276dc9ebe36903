// Every way to launch, and every lifetime of a module, a context and a process.
#include <cooperative_groups.h>
#include <dlfcn.h>
#include <sys/wait.h>

#include <cassert>
#include <csignal>

#include "scenario.h"

CUCOV_NAME_DEVICE(4000, "never set");

__global__ void hit(int probe) {
  CUCOV_HIT(probe);
}

__global__ void hit_grid_size() {
  CUCOV_HIT(gridDim.x);
}

__global__ void hit_and_count(int *counter) {
  CUCOV_HIT((*counter)++);
}

__global__ void together(int probe) {
  cooperative_groups::this_grid().sync();
  CUCOV_HIT(probe);
}

__global__ void dependent(int probe) {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
#endif
  CUCOV_HIT(probe);
}

__global__ void handshake(int probe, volatile int *signal, volatile int *awaited) {
  CUCOV_HIT(probe);
  *signal = 1;
  while (!*awaited) {
  }
  CUCOV_HIT(probe + 1);
}

__global__ void slow(int probe, long long nanoseconds) {
  for (long long i = 0; i < nanoseconds / 500000; i++) __nanosleep(500000);
  CUCOV_HIT(probe);
}

static int *new_counter(int value) {
  int *counter;
  CHECK(cudaMalloc(&counter, sizeof *counter));
  CHECK(cudaMemcpy(counter, &value, sizeof value, cudaMemcpyHostToDevice));
  finish();
  return counter;
}

static void launch_with(cudaLaunchAttribute attribute, void (*kernel)(int), int probe, cudaStream_t stream) {
  cudaLaunchConfig_t config = {dim3(4), dim3(32), 0, stream, &attribute, 1};
  int major;
  CHECK(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
  if (major < 9) config.numAttrs = 0;
  CHECK(cudaLaunchKernelEx(&config, kernel, probe));
}

SCENARIO(ways) {
  cudaStream_t stream = new_stream();
  hit<<<dim3(2, 3, 4), dim3(5, 6, 7)>>>(1);
  hit<<<1, 1, 0, stream>>>(2);
  hit<<<1, 1, 0, cudaStreamPerThread>>>(3);
  int probe = 4;
  void *parameters[] = {&probe};
  CHECK(cudaLaunchCooperativeKernel((void *)together, 8, 64, parameters, 0, stream));
  cudaLaunchAttribute cluster = {}, early = {};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {2, 1, 1};
  launch_with(cluster, hit, 5, stream);
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  for (probe = 6; probe <= 8; probe++) launch_with(early, dependent, probe, stream);
  cudaFunction_t function;
  CHECK(cudaGetFuncBySymbol(&function, (void *)hit));
  CHECK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, parameters, nullptr));
  CHECK(cuLaunchKernel(function, 1, 1, 1, 4096, 1, 1, 0, stream, parameters, nullptr) !=
        CUDA_ERROR_INVALID_VALUE);
  finish();
}

SCENARIO(threads) {
  in_threads(8, [](int thread) {
    cudaStream_t stream = thread % 2 ? new_stream() : nullptr;
    for (int i = 1; i <= 100; i++) hit_grid_size<<<100 * thread + i, 32, 0, stream>>>();
  });
  finish();
}

SCENARIO(waiting) {
  volatile int *flags = new_flags();
  handshake<<<1, 1, 0, new_stream()>>>(10, &flags[0], &flags[1]);
  handshake<<<1, 1, 0, new_stream()>>>(20, &flags[1], &flags[2]);
  while (!flags[0] || !flags[1]) {
  }
  cucov_set_test("later");
  flags[2] = 1;
  finish();
}

__global__ void hit_then_shuffle(int *sum) {
  CUCOV_HIT(threadIdx.x % 64);
  if (threadIdx.x % 32 >= 20) return;
  CUCOV_HIT(100);
  atomicAdd(sum, __shfl_sync(~0u, 1, 0));
}

SCENARIO(lanes_leave) {
  int *sum = new_counter(0), copy;
  for (int i = 0; i < 20; i++) hit_then_shuffle<<<500, 128>>>(sum);
  CHECK(cudaMemcpy(&copy, sum, sizeof copy, cudaMemcpyDeviceToHost));
  CHECK(copy != 20 * 500 * 4 * 20);
}

SCENARIO(long_kernel) {
  hit<<<1, 1>>>(1);
  slow<<<1, 1>>>(2, 800000000);
  finish();
}

SCENARIO(captured) {
  cudaStream_t streams[] = {new_stream(), new_stream()};
  int *counter = new_counter(10);
  cudaGraphExec_t graph = instantiate(capture(streams[0], [&] {
    hit<<<1, 1, 0, streams[0]>>>(1);
    hit_and_count<<<1, 1, 0, streams[0]>>>(counter);
  }));
  for (int i = 0; i < 200; i++) CHECK(cudaGraphLaunch(graph, streams[i % 2]));
  CHECK(cudaGraphExecDestroy(graph));
  finish();
}

// The other thread's launch is the first of the context, and the capture outlasts several of our fetches.
SCENARIO(beside_a_capture) {
  cudaStream_t stream = new_stream(), other = new_stream();
  cudaGraphExec_t graph = instantiate(capture(stream, [&] {
    in_threads(1, [&](int) { hit<<<1, 1, 0, other>>>(1); });
    cucov_set_test("capturing");
    usleep(400000);
    hit<<<1, 1, 0, stream>>>(2);
  }));
  CHECK(cudaGraphLaunch(graph, stream));
  finish();
}

struct Node {
  int probe;
  void *parameters[1] = {&probe};
  cudaKernelNodeParams description = {(void *)hit, dim3(1), dim3(1), 0, parameters, nullptr};
};

SCENARIO(built_by_hand) {
  cudaGraph_t child, graph;
  cudaGraphNode_t first, inner, nested;
  CHECK(cudaGraphCreate(&child, 0));
  CHECK(cudaGraphCreate(&graph, 0));
  Node one{1}, two{2}, three{3}, four{4};
  CHECK(cudaGraphAddKernelNode(&first, graph, nullptr, 0, &one.description));
  CHECK(cudaGraphAddKernelNode(&inner, child, nullptr, 0, &two.description));
  CHECK(cudaGraphAddChildGraphNode(&nested, graph, &first, 1, child));
  cudaGraphExec_t executable = instantiate(graph), twin = instantiate(graph);
  cudaStream_t stream = new_stream();
  auto replay = [&](const char *test, cudaGraphExec_t which) {
    cucov_set_test(test);
    CHECK(cudaGraphLaunch(which, stream));
  };
  replay("first", executable);
  CHECK(cudaGraphExecKernelNodeSetParams(executable, first, &three.description));
  replay("node set", executable);
  CHECK(cudaGraphKernelNodeSetParams(first, &four.description));
  cudaGraphExecUpdateResultInfo result;
  CHECK(cudaGraphExecUpdate(executable, graph, &result));
  replay("updated", executable);
  replay("twin", twin);
  finish();
}

#if CUDA_VERSION >= 12040
__global__ void loop_body(cudaGraphConditionalHandle handle, int *counter) {
  CUCOV_HIT((*counter)++);
  cudaGraphSetConditional(handle, *counter % 3 != 0);
}

static void add_after(cudaGraphNode_t first, cudaGraph_t graph, cudaGraphNodeParams &description) {
  cudaGraphNode_t node;
#if CUDA_VERSION >= 13000
  CHECK(cudaGraphAddNode(&node, graph, &first, nullptr, 1, &description));
#else
  CHECK(cudaGraphAddNode(&node, graph, &first, 1, &description));
#endif
}

SCENARIO(conditional) {
  cudaGraph_t graph;
  cudaGraphNode_t first, body;
  Node one{1};
  cudaGraphNodeParams description = {cudaGraphNodeTypeConditional};
  int *counter = new_counter(30);
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(cudaGraphAddKernelNode(&first, graph, nullptr, 0, &one.description));
  CHECK(cudaGraphConditionalHandleCreate(&description.conditional.handle, graph, 1,
                                         cudaGraphCondAssignDefault));
  description.conditional.type = cudaGraphCondTypeWhile;
  description.conditional.size = 1;
  add_after(first, graph, description);
  void *parameters[] = {&description.conditional.handle, &counter};
  cudaKernelNodeParams kernel = {(void *)loop_body, dim3(1), dim3(1), 0, parameters, nullptr};
  CHECK(cudaGraphAddKernelNode(&body, description.conditional.phGraph_out[0], nullptr, 0, &kernel));
  cudaGraphExec_t executable = instantiate(graph);
  for (const char *test : {"first", "second"}) {
    cucov_set_test(test);
    CHECK(cudaGraphLaunch(executable, nullptr));
    finish();
  }
}
#endif

#if CUDA_VERSION >= 12080
__global__ void choose(cudaGraphConditionalHandle handle, const int *choice) {
  cudaGraphSetConditional(handle, *choice);
  CUCOV_HIT(1);
}

__global__ void chosen(int number, int *ran) {
  *ran |= 1 << number;
  CUCOV_HIT(10 + number);
}

static cudaGraphExec_t new_switch(int bodies, int *choice, int *ran) {
  cudaGraph_t graph;
  cudaGraphNode_t node;
  cudaGraphNodeParams description = {cudaGraphNodeTypeConditional};
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(cudaGraphConditionalHandleCreate(&description.conditional.handle, graph));
  void *for_choose[] = {&description.conditional.handle, &choice};
  cudaKernelNodeParams kernel = {(void *)choose, dim3(1), dim3(1), 0, for_choose, nullptr};
  CHECK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel));
  description.conditional.type = cudaGraphCondTypeSwitch;
  description.conditional.size = bodies;
  add_after(node, graph, description);
  for (int number = 0; number < bodies; number++) {
    void *for_chosen[] = {&number, &ran};
    kernel = {(void *)chosen, dim3(1), dim3(1), 0, for_chosen, nullptr};
    CHECK(cudaGraphAddKernelNode(&node, description.conditional.phGraph_out[number], nullptr, 0, &kernel));
  }
  return instantiate(graph);
}

// Prints how many launches ran another body than the chosen one.
SCENARIO(switches) {
  const int bodies = 4;
  int *choice = new_counter(0), *ran = new_counter(0), wrong = 0;
  for (int round = 0; round < 50; round++) {
    cudaGraphExec_t executable = new_switch(bodies, choice, ran);
    for (int number = 0, found; number < bodies; number++) {
      CHECK(cudaMemset(ran, 0, sizeof *ran));
      CHECK(cudaMemset(choice, number, 1));
      CHECK(cudaGraphLaunch(executable, nullptr));
      finish();
      CHECK(cudaMemcpy(&found, ran, sizeof found, cudaMemcpyDeviceToHost));
      wrong += found != 1 << number;
    }
    CHECK(cudaGraphExecDestroy(executable));
  }
  std::printf("%d wrong\n", wrong);
}
#endif

#ifdef __CUDACC_RDC__
__global__ void parent() {
  CUCOV_HIT(1);
  hit<<<1, 1>>>(2);
}

SCENARIO(from_the_device) {
  cucov_set_test("before");
  hit<<<1, 1>>>(3);
  finish();
  cucov_set_test("parent");
  parent<<<1, 1>>>();
  finish();
}
#endif

static void launch_from(CUmodule module, int probe) {
  CUfunction function;
  void *parameters[] = {&probe};
  CHECK(cuModuleGetFunction(&function, module, "in_plugin"));
  CHECK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, parameters, nullptr));
}

SCENARIO(reloaded) {
  finish();
  for (int i = 0; arguments[i]; i++) {
    CUmodule module;
    CHECK(cuModuleLoad(&module, arguments[i]));
    launch_from(module, 1 + i);
    CHECK(cuModuleUnload(module));
  }
}

SCENARIO(closed_library) {
  for (int probe = 1; probe <= 3; probe++) {
    void *library = dlopen(arguments[0], RTLD_NOW);
    CHECK(!library);
    reinterpret_cast<void (*)(int)>(dlsym(library, "launch_in_plugin"))(probe);
    hit<<<1, 1>>>(10 + probe);
    finish();
    CHECK(dlclose(library));
  }
}

SCENARIO(contexts) {
  CHECK(cuInit(0));
  in_threads(3, [](int thread) {
    CUcontext context;
    CUmodule module;
#if CUDA_VERSION >= 13000
    CHECK(cuCtxCreate(&context, nullptr, 0, 0));
#else
    CHECK(cuCtxCreate(&context, 0, 0));
#endif
    CHECK(cuModuleLoad(&module, arguments[0]));
    launch_from(module, 1 + thread);
    CHECK(cuCtxSynchronize());
    if (thread) CHECK(cuCtxDestroy(context));
  });
}

SCENARIO(reset) {
  for (int probe = 1; probe <= 3; probe++) {
    hit<<<1, 1>>>(probe);
    CHECK(cudaDeviceReset());
  }
}

SCENARIO(forks) {
  hit<<<1, 1>>>(1);
  for (int way = 0; way < 3; way++) {
    int status;
    if (!fork()) {
      if (way == 0) exit(0);
      if (way == 1) execlp("true", "true", nullptr);
      _exit(0);
    }
    wait(&status);
    CHECK(status);
  }
  hit<<<1, 1>>>(2);
  finish();
}

SCENARIO(exit_from_a_thread) {
  hit<<<1, 1>>>(1);
  in_threads(1, [](int) {
    slow<<<1, 1>>>(2, 20000000);
    exit(7);
  });
}

SCENARIO(exit_while_hanging) {
  volatile int *flags = new_flags();
  hit<<<1, 1>>>(1);
  handshake<<<1, 1>>>(2, &flags[0], &flags[1]);
  while (!flags[0]) {
  }
}

SCENARIO(late_launch) {
  std::atexit([] {
    hit<<<1, 1>>>(2);
    std::printf("%d\n", cudaDeviceSynchronize());
  });
  hit<<<1, 1>>>(1);
}

// With the collector stopped, these launches log more than its ring holds.
__global__ void hit_all(volatile int *flags) {
  while (!*flags) {
  }
  for (int bit = 0; bit < 32; bit++) CUCOV_HIT(32 * threadIdx.x + bit);
}

SCENARIO(flood) {
  volatile int *flags = new_flags();
  for (int i = 0; i < 300; i++) hit_all<<<1, 120>>>(flags);
  hit<<<1, 1>>>(3999);
  pid_t parent = getpid();
  if (!fork()) {
    usleep(2000000);
    kill(parent, SIGCONT);
    _exit(0);
  }
  flags[0] = 1;
  raise(SIGSTOP);
  finish();
}

SCENARIO(abrupt_exit) {
  hit<<<1, 1>>>(1);
  finish();
  _exit(7);
}

SCENARIO(sudden_end) {
  for (int probe = 0; probe < 100; probe++) hit<<<1, 1>>>(probe);
  finish();
  if (arguments[0] == std::string("exec")) execlp("true", "true", nullptr);
  raise(SIGSEGV);
}

SCENARIO(repeat) {
  for (int i = 0; i < 100; i++) hit<<<1, 1>>>(std::atoi(arguments[0]));
  finish();
}

SCENARIO(hang) {
  volatile int *flags = new_flags();
  hit<<<1, 1>>>(1);
  handshake<<<1, 1>>>(2, &flags[0], &flags[1]);
  hit<<<1, 1>>>(4);
  while (!flags[0]) {
  }
  await_kill();
}

SCENARIO(hang_in_a_graph) {
  volatile int *flags = new_flags();
  cudaStream_t stream = new_stream();
  CHECK(cudaGraphLaunch(instantiate(capture(stream,
                                            [&] {
                                              hit<<<1, 1, 0, stream>>>(1);
                                              handshake<<<1, 1, 0, stream>>>(2, &flags[0], &flags[1]);
                                            })),
                        stream));
  while (!flags[0]) {
  }
  await_kill();
}

#if CUDA_VERSION >= 12050
SCENARIO(green_context) {
  hit<<<1, 1>>>(1);
  CUdevResource all, parts[2];
  unsigned count = 2;
  CHECK(cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM));
  CHECK(cuDevSmResourceSplitByCount(parts, &count, &all, nullptr, 0, 8));
  for (int i = 0; i < 2; i++) {
    CUdevResourceDesc description;
    CUgreenCtx green;
    CUstream stream;
    CHECK(cuDevResourceGenerateDesc(&description, &parts[i], 1));
    CHECK(cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    CHECK(cuGreenCtxStreamCreate(&stream, green, CU_STREAM_NON_BLOCKING, 0));
    hit<<<1, 1, 0, stream>>>(10 + i);
    cudaGraphExec_t graph = instantiate(capture(stream, [&] { hit<<<1, 1, 0, stream>>>(20 + i); }));
    for (int replay = 0; replay < 2; replay++) CHECK(cudaGraphLaunch(graph, stream));
    CHECK(cudaStreamSynchronize(stream));
  }
  hit<<<1, 1>>>(2);
  finish();
}
#endif

__global__ void faulty(int *nowhere, bool asserts) {
  CUCOV_HIT(500);
  assert(!asserts);
  *(volatile int *)nowhere = 1;
  CUCOV_HIT(501);
}

SCENARIO(fault) {
  for (int probe = 0; probe < 100; probe++) hit<<<1, 1>>>(probe);
  faulty<<<1, 1>>>(nullptr, arguments[0] == std::string("assert"));
  std::printf("%d\n", cudaDeviceSynchronize());
  std::fflush(stdout);
  if (arguments[1]) abort();
}

// Each launch sets the probe that its grid's size names. A graph's nodes count up, and start again at 1000.
__global__ void hit_and_cycle(int *counter) {
  if (threadIdx.y == 0) CUCOV_HIT(1000 + (*counter)++ % 997);
}

SCENARIO(many) {
  int launches = std::atoi(arguments[0]);
  finish();
  int *counters[] = {new_counter(0), new_counter(0)};
  cudaStream_t streams[10];
  cudaGraphExec_t graphs[2];
  for (auto &stream : streams) stream = new_stream();
  for (int i = 0; i < 2; i++)
    graphs[i] = instantiate(capture(streams[i], [&] {
      for (int node = 0; node < 10; node++) hit_and_cycle<<<1, dim3(1, 1 + i), 0, streams[i]>>>(counters[i]);
    }));
  in_threads(10, [&](int thread) {
    for (int i = 0; i < launches / 10 / (thread < 2 ? 10 : 1); i++)
      if (thread < 2)
        CHECK(cudaGraphLaunch(graphs[thread], streams[thread]));
      else
        hit_grid_size<<<1 + i % 97, thread, 0, streams[thread]>>>();
    CHECK(cudaStreamSynchronize(streams[thread]));
  });
  finish();
}
