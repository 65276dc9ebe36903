// Programs that hold a stream back until they have queued their work. One that is made to wait dies by
// SIGALRM.
#include <functional>

#include "scenario.h"

__global__ void hit(int probe) {
  CUCOV_HIT(probe);
}

__global__ void hit_and_cycle(int *counter) {
  CUCOV_HIT(100 + (*counter)++ % 97);
}

static CUfunction function_in(const char *file, const char *name) {
  CUmodule module;
  CUfunction function;
  CHECK(cuModuleLoad(&module, file));
  CHECK(cuModuleGetFunction(&function, module, name));
  return function;
}

static void launch(CUfunction function, void *parameter, CUstream stream, int blocks = 1, int threads = 1) {
  CHECK(cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0, stream, &parameter, nullptr));
}

// Only the driver is called, so that this works in any context.
class Gate {
 public:
  explicit Gate(const std::string &way) : way(way), spin(function_in("spin.cubin", "spin")) {
    CHECK(cuMemHostAlloc((void **)&flag, sizeof *flag, CU_MEMHOSTALLOC_DEVICEMAP));
    *flag = 0;
  }

  void hold(CUstream stream, int blocks = 1, int threads = 1) {
    alarm(10);
    if (way == "kernel")
      launch(spin, &flag, stream, blocks, threads);
    else if (way == "value")
      CHECK(cuStreamWaitValue32(stream, (CUdeviceptr)flag, 1, CU_STREAM_WAIT_VALUE_GEQ));
    else
      CHECK(cuLaunchHostFunc(stream, await, this));
  }

  void open() {
    *flag = 1;
    alarm(0);
  }

  CUdeviceptr address() const { return (CUdeviceptr)flag; }

 private:
  static void await(void *gate) {
    while (!*static_cast<Gate *>(gate)->flag) usleep(1000);
  }

  std::string way;
  CUfunction spin;
  volatile int *flag;
};

static std::vector<CUstream> new_streams(int count) {
  std::vector<CUstream> streams(count);
  for (auto &stream : streams) CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  return streams;
}

static CUcontext new_context(const std::string &kind) {
  CUcontext context;
  CHECK(cuInit(0));
  if (kind == "primary") CHECK(cuDevicePrimaryCtxRetain(&context, 0));
#if CUDA_VERSION >= 13000
  if (kind == "created") CHECK(cuCtxCreate(&context, nullptr, 0, 0));
#else
  if (kind == "created") CHECK(cuCtxCreate(&context, 0, 0));
#endif
#if CUDA_VERSION >= 12050
  if (kind == "green") {
    CUdevResource all, part;
    CUdevResourceDesc description;
    CUgreenCtx green;
    unsigned count = 1;
    CHECK(cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM));
    CHECK(cuDevSmResourceSplitByCount(&part, &count, &all, nullptr, 0, 8));
    CHECK(cuDevResourceGenerateDesc(&description, &part, 1));
    CHECK(cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    CHECK(cuCtxFromGreenCtx(&context, green));
  }
#endif
  return context;
}

// There are more streams than hardware queues, so any other stream is held too.
SCENARIO(first_launch) {
  CHECK(cuCtxSetCurrent(new_context(arguments[0])));
  CUfunction function = function_in("plugin.cubin", "in_plugin");
  Gate gate(arguments[1]);
  auto streams = new_streams(20);
  for (CUstream stream : streams) gate.hold(stream);
  for (int probe = 0; probe < 20; probe++) launch(function, &probe, streams[probe]);
  gate.open();
  for (CUstream stream : streams) CHECK(cuStreamSynchronize(stream));
}

SCENARIO(first_launch_of_the_runtime) {
  cudaFuncAttributes loaded;
  cudaStream_t held = new_stream(), free = new_stream();
  CHECK(cudaFuncGetAttributes(&loaded, hit));
  Gate gate(arguments[0]);
  gate.hold(held);
  hit<<<1, 1, 0, held>>>(1);
  hit<<<1, 1, 0, free>>>(2);
  CHECK(cudaStreamSynchronize(free));
  gate.open();
  finish();
}

// Driver 580 queues 1,021 calls in a stream.
SCENARIO(full_queue) {
  const int calls = 1015, nodes = std::atoi(arguments[1]);
  cudaStream_t stream = new_stream();
  int *counter;
  CHECK(cudaMalloc(&counter, sizeof *counter));
  CHECK(cudaMemset(counter, 0, sizeof *counter));
  cudaGraph_t graph = capture(stream, [&] {
    for (int i = 0; i < nodes || !i; i++) hit_and_cycle<<<1, 1, 0, stream>>>(counter);
  });
  cudaGraphExec_t executable = instantiate(graph);
  CHECK(cudaGraphUpload(executable, stream));
#if CUDA_VERSION >= 12040
  cudaGraphConditionalHandle handle;
  if (arguments[2]) CHECK(cudaGraphConditionalHandleCreate(&handle, graph));
#endif
  Gate gate(arguments[0]);
  finish();
  gate.hold(stream);
  for (int i = 0; i < calls; i++)
    if (nodes)
      CHECK(cudaGraphLaunch(executable, stream));
    else
      hit_and_cycle<<<1, 1, 0, stream>>>(counter);
  cucov_set_test("later");
  gate.open();
  finish();
}

SCENARIO(many_full_queues) {
  finish();
  auto streams = new_streams(24);
  Gate gate("value");
  hit<<<1, 1>>>(0);
  finish();
  for (CUstream stream : streams) gate.hold(stream);
  for (CUstream stream : streams)
    for (int i = 0; i < 900; i++) hit<<<1, 1, 0, stream>>>(i % 97);
  gate.open();
  finish();
}

static cudaGraph_t cycling_graph(
    cudaStream_t stream, int nodes, const std::function<void()> &first = [] {}) {
  int *counter;
  CHECK(cudaMalloc(&counter, sizeof *counter));
  CHECK(cudaMemset(counter, 0, sizeof *counter));
  finish();
  return capture(stream, [&] {
    first();
    for (int i = 0; i < nodes; i++) hit_and_cycle<<<1, 1, 0, stream>>>(counter);
  });
}

SCENARIO(large_graph) {
  cudaStream_t stream = new_stream();
  cudaGraphExec_t graph = instantiate(cycling_graph(stream, std::atoi(arguments[0])));
  CHECK(cudaGraphUpload(graph, stream));
  Gate gate("kernel");
  finish();
  if (arguments[2] == std::string("held")) gate.hold(stream);
  for (int i = std::atoi(arguments[1]); i--;) CHECK(cudaGraphLaunch(graph, stream));
  gate.open();
  finish();
}

SCENARIO(instantiate_meanwhile) {
  cudaStream_t stream = new_stream();
  cudaGraph_t source = cycling_graph(stream, 1), other = cycling_graph(stream, 30);
  cudaGraphExec_t graph = instantiate(source);
  std::thread maker([&] {
    for (int i = 0; i < 300; i++) CHECK(cudaGraphExecDestroy(instantiate(other)));
  });
  for (int i = 0; i < 5000; i++) CHECK(cudaGraphLaunch(graph, stream));
  maker.join();
  finish();
}

// No kernel finds room until the graph's copy has opened the gate.
SCENARIO(full_gpu) {
  cudaDeviceProp gpu;
  CHECK(cudaGetDeviceProperties(&gpu, 0));
  cudaStream_t filled = new_stream(), other = new_stream();
  Gate gate("kernel");
  int *one;
  CHECK(cudaMalloc(&one, sizeof *one));
  CHECK(cudaMemset(one, 1, sizeof *one));
  cudaGraphExec_t graph = instantiate(cycling_graph(other, std::atoi(arguments[0]), [&] {
    CHECK(cudaMemcpyAsync((void *)gate.address(), one, sizeof *one, cudaMemcpyDeviceToHost, other));
  }));
  hit<<<1, 1>>>(1);
  finish();
  gate.hold(filled, gpu.multiProcessorCount * gpu.maxThreadsPerMultiProcessor / 256, 256);
  usleep(100000);
  for (int i = 0; i < 50; i++) CHECK(cudaGraphLaunch(graph, other));
  finish();
}

SCENARIO(setting) {
  finish();
  std::puts(std::getenv("CUDA_SCALE_LAUNCH_QUEUES") ? "set" : "unset");
}
