// Kernels with N accumulators, each launched with 1,024 threads. The largest need too many registers for
// that.
#include <cstdio>

#ifndef STRIDE
#define STRIDE 2
#endif

template <int N>
__global__ void accumulate(const float *in, float *out, int n) {
  float a[N];
#pragma unroll
  for (int j = 0; j < N; j++) a[j] = in[threadIdx.x + j];
  for (int i = 0; i < n; i++) {
    float x = in[i + threadIdx.x];
    if (x < 0) x = -x;
    if (x > 9) continue;
#pragma unroll
    for (int j = 0; j < N; j++) a[j] = a[j] * x + a[(j + 1) % N];
  }
#pragma unroll
  for (int j = 0; j < N; j++) out[threadIdx.x * N + j] = a[j];
}

template <int N>
void launch_from(float *memory) {
  int blocks = 0;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, accumulate<N>, 128, 0);
  accumulate<N><<<1, 1024>>>(memory, memory + 4096, 4);
  printf("%d %d %s\n", N, blocks, cudaGetErrorName(cudaGetLastError()));
  if constexpr (N + STRIDE <= 62) launch_from<N + STRIDE>(memory);
}

int main() {
  float *memory;
  cudaMalloc(&memory, 1 << 20);
  cudaMemset(memory, 0, 1 << 20);
  launch_from<20>(memory);
  return cudaDeviceSynchronize();
}
