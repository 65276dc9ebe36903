// Each scenario prints what cucov_read sees, and names a test for the collector.
#include <dlfcn.h>

#include "scenarios.h"
#include "show.h"

CUCOV_NAME_DEVICE(1, "first");
CUCOV_NAME_DEVICE(77, "never set");
CUCOV_NAME_HOST(78, "never set on the host");

__global__ void one(int probe) {
  CUCOV_HIT(probe);
}

__global__ void each_lane(int first, int step) {
  CUCOV_HIT(first + step * threadIdx.x);
}

// The compiler is free to merge these arms' code.
__global__ void arms() {
  if (threadIdx.x % 4 == 1)
    CUCOV_HIT(10);
  else if (threadIdx.x % 4 == 2)
    CUCOV_HIT(11);
  else if (threadIdx.x == 31)
    CUCOV_HIT(300);
  else
    CUCOV_HIT(12);
}

__global__ void crowd() {
  for (int i = 0; i < 50; i++) CUCOV_HIT(30 + i % 4);
  if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 5) CUCOV_HIT(4095);
}

__global__ void from_memory(const int *probe) {
  CUCOV_HIT(*probe);
}

__global__ void slow() {
  for (long long start = clock64(); clock64() - start < 50000000;) {
  }
  CUCOV_HIT(60);
}

__global__ void faulty(int *nowhere) {
  CUCOV_HIT(70);
  *(volatile int *)nowhere = 1;
}

__global__ void shared_function() {
  inline_probe();
}

__host__ __device__ void either_side(bool first) {
  if (first)
    CUCOV_HIT(40);
  else
    CUCOV_HIT(41);
}

__global__ void device_side() {
  either_side(true);
}

static void begin(const char *test) {
  if (int status = cucov_reset()) printf("reset before %s: failed with %d\n", test, status);
  cucov_set_test(test);
}

static void launches() {
  begin("repeat");
  one<<<1, 1>>>(1);
  one<<<3, 64>>>(2);
  one<<<1, 1>>>(1);
  show("repeat", CUCOV_DEVICE);
  begin("again");
  show("after reset", CUCOV_DEVICE);
  one<<<1, 1>>>(1);
  show("again", CUCOV_DEVICE);
  begin("lanes");
  each_lane<<<2, 40>>>(100, 1);
  each_lane<<<1, 7>>>(1000, 33);
  arms<<<1, 32>>>();
  show("lanes", CUCOV_DEVICE);
  begin("crowd");
  crowd<<<2000, 256>>>();
  show("crowd", CUCOV_DEVICE);
  begin("sides");
  device_side<<<1, 1>>>();
  either_side(false);
  show("sides, device", CUCOV_DEVICE);
  show("sides, host", CUCOV_HOST);
  begin("range");
  one<<<1, 32>>>(4096);
  one<<<1, 32>>>(-1);
  show("range", CUCOV_DEVICE);
}

static void streams_and_graphs() {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  begin("waits");
  slow<<<1, 1, 0, stream>>>();
  show("waits", CUCOV_DEVICE);

  int *probe;
  cudaGraph_t graph;
  cudaGraphExec_t replay;
  cudaMalloc(&probe, sizeof *probe);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  one<<<1, 32, 0, stream>>>(50);
  from_memory<<<1, 32, 0, stream>>>(probe);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiateWithFlags(&replay, graph, 0);
  const int values[] = {51, 51, 52};
  for (int i = 0; i < 3; i++) {
    char label[16];
    snprintf(label, sizeof label, "replay %d", i);
    begin("graph");
    cudaMemcpyAsync(probe, &values[i], sizeof *probe, cudaMemcpyHostToDevice, stream);
    cudaGraphLaunch(replay, stream);
    show(label, CUCOV_DEVICE);
  }
}

static void other_files(const char *plugin) {
  begin("units");
  shared_function<<<1, 1>>>();
  launch_same_size();
  launch_larger();
  show("units", CUCOV_DEVICE);
  show_from_c("units, from C");
  begin("plugin");
  void *library = dlopen(plugin, RTLD_NOW | RTLD_LOCAL);
  one<<<1, 1>>>(2);
  reinterpret_cast<void (*)()>(dlsym(library, "run_plugin"))();
  show("plugin", CUCOV_DEVICE);
}

static void error_state() {
  begin("errors");
  printf("error so far: %d\n", cudaGetLastError());
  cudaSetDevice(999);
  show("with an error pending", CUCOV_DEVICE);
  cucov_reset();
  printf("error kept: %d\n", cudaGetLastError() == cudaErrorInvalidDevice);
  printf("error afterwards: %d\n", cudaGetLastError());

  begin("device reset");
  cudaDeviceReset();
  show("after cudaDeviceReset", CUCOV_DEVICE);
  one<<<1, 1>>>(3);
  show("in the new context", CUCOV_DEVICE);

  begin("fault");
  faulty<<<8, 256>>>(nullptr);
  show("fault", CUCOV_DEVICE);
  printf("fault kept: %d\n", cudaDeviceSynchronize());
}

int main(int, char **argv) {
  show("before CUDA", CUCOV_DEVICE);
  launches();
  streams_and_graphs();
  other_files(argv[1]);
  error_state();
}
