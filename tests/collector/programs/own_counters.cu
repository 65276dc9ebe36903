// A program whose kernels also count in, read or clear its coverage arrays, and that holds its streams back.
#define CUCOV_DISABLE
#include <atomic>

#include "scenario.h"

__device__ unsigned char on_device[40];
__managed__ unsigned char managed[40];
__device__ int news;

__device__ unsigned char *array(bool is_managed) {
  return is_managed ? managed : on_device;
}

__global__ void count(bool is_managed, int element) {
  array(is_managed)[element]++;
}

__global__ void set(bool is_managed, int element) {
  array(is_managed)[element] = 1;
}

__global__ void first_time(bool is_managed) {
  if (!array(is_managed)[1]) news++;
  array(is_managed)[1] = 1;
}

__global__ void clear(bool is_managed) {
  array(is_managed)[threadIdx.x] = 0;
}

__global__ void summarise(bool is_managed) {
  for (int i = 0; i < 40; i++) news += array(is_managed)[i] != 0;
}

__global__ void hold(volatile int *flags) {
  while (!flags[0]) {
  }
}

static bool is_managed() {
  return arguments[0] == std::string("managed");
}

static void show() {
  unsigned char copy[3];
  int found;
  finish();
  CHECK(is_managed() ? cudaMemcpyFromSymbol(copy, managed, 3) : cudaMemcpyFromSymbol(copy, on_device, 3));
  CHECK(cudaMemcpyFromSymbol(&found, news, sizeof found));
  std::printf("%d,%d,%d news=%d\n", copy[0], copy[1], copy[2], found);
}

SCENARIO(counts) {
  for (int i = 0; i < 6; i++) count<<<1, 1>>>(is_managed(), 0);
  show();
}

SCENARIO(reads) {
  for (int i = 0; i < 6; i++) first_time<<<1, 1>>>(is_managed());
  show();
}

SCENARIO(clears) {
  set<<<1, 1>>>(is_managed(), 2);
  clear<<<1, 40>>>(is_managed());
  show();
}

SCENARIO(sums) {
  set<<<1, 1>>>(is_managed(), 2);
  summarise<<<1, 1>>>(is_managed());
  show();
}

SCENARIO(tests) {
  cucov_set_test("first");
  count<<<1, 1>>>(is_managed(), 0);
  cucov_set_test("counts on");
  count<<<1, 1>>>(is_managed(), 0);
  set<<<1, 1>>>(is_managed(), 35);
  cucov_set_test("sets again");
  set<<<1, 1>>>(is_managed(), 35);
  cucov_set_test("clears first");
  clear<<<1, 40>>>(is_managed());
  set<<<1, 1>>>(is_managed(), 35);
  show();
}

// Loading a kernel, or asking for memory, may wait for the stream in any program.
static cudaStream_t prepare_stream() {
  cudaFuncAttributes loaded;
  CHECK(cudaFuncGetAttributes(&loaded, hold));
  CHECK(cudaFuncGetAttributes(&loaded, set));
  CHECK(cudaFuncGetAttributes(&loaded, clear));
  return new_stream();
}

// The last element is set only by the last launch.
static void queue_work(cudaStream_t stream) {
  for (int i = 0; i < 900; i++) set<<<1, 1, 0, stream>>>(is_managed(), i % 38);
  set<<<1, 1, 0, stream>>>(is_managed(), 38);
}

SCENARIO(behind_a_kernel) {
  volatile int *flags = new_flags();
  cudaStream_t stream = prepare_stream();
  hold<<<1, 1, 0, stream>>>(flags);
  queue_work(stream);
  flags[0] = 1;
  CHECK(cudaStreamSynchronize(stream));
  clear<<<1, 40, 0, stream>>>(is_managed());
  set<<<1, 1, 0, stream>>>(is_managed(), 2);
  show();
}

SCENARIO(behind_a_host_function) {
  static std::atomic<bool> is_released;
  cudaStream_t stream = prepare_stream();
  CHECK(cudaLaunchHostFunc(
      stream,
      [](void *) {
        while (!is_released) usleep(100);
      },
      nullptr));
  queue_work(stream);
  is_released = true;
  finish();
  clear<<<1, 40, 0, stream>>>(is_managed());
  set<<<1, 1, 0, stream>>>(is_managed(), 2);
  show();
}

SCENARIO(cleared_in_a_backlog) {
  volatile int *flags = new_flags();
  cudaStream_t stream = prepare_stream();
  hold<<<1, 1, 0, stream>>>(flags);
  queue_work(stream);
  clear<<<1, 40, 0, stream>>>(is_managed());
  flags[0] = 1;
  show();
}

// The collector does not hear of a wait for an event, so it reads the array when the fill comes.
SCENARIO(filled_after_a_backlog) {
  volatile int *flags = new_flags();
  cudaStream_t stream = prepare_stream();
  cudaEvent_t done;
  void *address;
  CHECK(cudaEventCreate(&done));
  CHECK(is_managed() ? cudaGetSymbolAddress(&address, managed) : cudaGetSymbolAddress(&address, on_device));
  hold<<<1, 1, 0, stream>>>(flags);
  queue_work(stream);
  CHECK(cudaEventRecord(done, stream));
  flags[0] = 1;
  CHECK(cudaEventSynchronize(done));
  CHECK(cudaMemset(address, 0, 40));
  show();
}
