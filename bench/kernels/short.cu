// Kernels so short that what each launch and each thread adds is what matters.
#include "timing.h"

__global__ void increment(int n, float *y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += 1;
}

// The work is one chain of dependent instructions, so that a clock cannot hide what probes add.
__global__ void chain(int steps, float *y) {
  float value = y[threadIdx.x];
  for (int i = 0; i < steps; i++) value = value * 0.999f + 0.5f;
  y[threadIdx.x] = value;
}

int main() {
  const int n = 1 << 22, steps = 4096;  // about 10 microseconds
  float *y = device_array<float>(n);
  measure("chain", 200, y, 32, [&] { chain<<<1, 32>>>(steps, y); });
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t replay;
  check(cudaStreamCreate(&stream));
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int i = 0; i < 20; i++) chain<<<1, 32, 0, stream>>>(steps, y);
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiateWithFlags(&replay, graph, 0));
  y = device_array<float>(n);
  measure("graph_of_20", 10, y, 32, [&] { check(cudaGraphLaunch(replay, nullptr)); });
  measure("increment_256K", 200, y, n, [&] { increment<<<n / 16 / 256, 256>>>(n / 16, y); });
  y = device_array<float>(n);
  measure("increment_4M", 200, y, n, [&] { increment<<<n / 256, 256>>>(n, y); });
}
