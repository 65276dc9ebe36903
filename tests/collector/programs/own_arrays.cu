// A program with coverage arrays of its own, and no probes of ours.
#define CUCOV_DISABLE
#include "scenario.h"

__device__ unsigned char bits[7];
__device__ unsigned char bytes[70];
__managed__ unsigned managed[2];
namespace outer {
static __device__ unsigned long long wide[100];
}

__device__ void set_all(int probe) {
  bits[probe / 8] |= 1 << probe % 8;
  bytes[probe] = 7;
  atomicOr(&managed[probe / 32], 1u << probe % 32);
  outer::wide[99] |= 1ull << probe;
}

__global__ void set(int probe) {
  set_all(probe);
}

__global__ void set_and_wait(int probe, volatile int *flags) {
  set_all(probe);
  __threadfence_system();
  flags[0] = 1;
  while (!flags[1]) {
  }
}

__global__ void copy_out(volatile int *to) {
  *to = bits[0];
}

void set_in_other_file(int probe);

static void show(cudaStream_t stream) {
  unsigned char copy[sizeof bits];
  CHECK(cudaMemcpyFromSymbolAsync(copy, bits, sizeof copy, 0, cudaMemcpyDeviceToHost, stream));
  CHECK(cudaStreamSynchronize(stream));
  for (int probe = 0; probe < 56; probe++)
    if (copy[probe / 8] >> probe % 8 & 1) std::printf("%d ", probe);
  std::puts("");
}

SCENARIO(serial) {
  cudaStream_t stream = new_stream();
  for (int probe : {1, 55, 1}) set<<<1, 1>>>(probe);
  show(nullptr);
  set<<<1, 1, 0, stream>>>(55);
  finish();
  unsigned char clear[sizeof bits] = {}, byte;
  CHECK(cudaMemcpyToSymbol(bits, clear, sizeof clear));
  set<<<1, 1>>>(9);
  show(nullptr);
  CHECK(cudaMemcpyFromSymbol(&byte, bytes, 1, 55));
  std::printf("%d %x %x\n", byte, managed[0], managed[1]);
}

SCENARIO(watched) {
  volatile int *flags = new_flags();
  set<<<1, 1>>>(1);
  finish();
  set_and_wait<<<1, 1, 0, new_stream()>>>(2, flags);
  while (!flags[0]) {
  }
  if (arguments[0] == std::string("managed"))
    std::printf("%x\n", *(volatile unsigned *)managed);
  else
    show(new_stream());
  flags[1] = 1;
  finish();
}

SCENARIO(overlapping) {
  volatile int *flags = new_flags();
  cudaStream_t stream = new_stream();
  cucov_set_test("alone");
  set<<<1, 1>>>(1);
  finish();
  cucov_set_test("overlapping");
  set_and_wait<<<1, 1, 0, new_stream()>>>(2, flags);
  while (!flags[0]) {
  }
  set<<<1, 1, 0, stream>>>(3);
  CHECK(cudaStreamSynchronize(stream));
  flags[1] = 1;
  finish();
  cucov_set_test("graph");
  CHECK(cudaGraphLaunch(instantiate(capture(stream, [&] { set<<<1, 1, 0, stream>>>(4); })), stream));
  finish();
  cucov_set_test("alone again");
  set<<<1, 1>>>(2);
  show(nullptr);
}

SCENARIO(read_by_a_kernel) {
  volatile int *flags = new_flags();
  set<<<1, 1>>>(1);
  copy_out<<<1, 1>>>(flags);
  finish();
  std::printf("%d\n", flags[0]);
}

SCENARIO(two_files) {
  set<<<1, 1>>>(1);
  set_in_other_file(2);
  show(nullptr);
}

// A launch sets the probe that its grid's size names, and its thread then expects to read all that it has
// set.
__global__ void set_grid_size() {
  bytes[gridDim.x] = 7;
}

SCENARIO(contended) {
  in_threads(4, [](int thread) {
    cudaStream_t stream = thread % 2 ? new_stream() : nullptr;
    unsigned char copy[sizeof bytes];
    for (int i = 0; i < 400; i++) {
      set_grid_size<<<1 + 16 * thread + i % 16, 1, 0, stream>>>();
      CHECK(cudaMemcpyFromSymbolAsync(copy, bytes, sizeof copy, 0, cudaMemcpyDeviceToHost, stream));
      CHECK(cudaStreamSynchronize(stream));
      for (int set = 0; set <= i && set < 16; set++) CHECK(copy[1 + 16 * thread + set] != 7);
      usleep(i % 7 * 30);
    }
  });
}

// The program has no probes until it loads a module, whose kernel it then launches beside one that waits.
SCENARIO(late_probes) {
  volatile int *flags = new_flags();
  cudaStream_t stream = new_stream();
  flags[1] = 1;
  set_and_wait<<<1, 1>>>(1, flags);
  finish();
  flags[0] = flags[1] = 0;
  CUmodule module;
  CUfunction function;
  CHECK(cuModuleLoad(&module, arguments[0]));
  CHECK(cuModuleGetFunction(&function, module, "in_plugin"));
  set_and_wait<<<1, 1, 0, new_stream()>>>(2, flags);
  while (!flags[0]) {
  }
  int probe = 3;
  void *parameters[] = {&probe};
  CHECK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, parameters, nullptr));
  CHECK(cudaStreamSynchronize(stream));
  flags[1] = 1;
  finish();
}
