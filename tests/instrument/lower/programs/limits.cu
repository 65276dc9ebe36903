// Launches that only just fit. It prints what fits, and the results.
#include <cooperative_groups.h>

#include <cstdio>

#include "crowded.h"

__device__ unsigned input[2048], total;
__constant__ unsigned all_constant_memory[16384];

template <int N>
__global__ void unbounded(int rounds) {
  atomicAdd(&total, crowded<N>(input, rounds));
}

__global__ void __launch_bounds__(1024) bounded(int rounds) {
  atomicAdd(&total, crowded<54>(input, rounds));
}

template <int N>
__global__ void cooperative(int rounds) {
  unsigned result = crowded<N>(input, rounds);
  cooperative_groups::this_grid().sync();
  atomicAdd(&total, result);
}

__global__ void full_memories(int rounds) {
  __shared__ unsigned all_shared_memory[12288];
  for (int i = threadIdx.x; i < 12288; i += blockDim.x)
    all_shared_memory[i] = all_constant_memory[i + rounds] + i;
  __syncthreads();
  if (threadIdx.x % 2) atomicAdd(&total, all_shared_memory[12287 - threadIdx.x]);
}

static void launch_what_fits(const char *name, void (*kernel)(int)) {
  cudaFuncAttributes attributes;
  int blocks = 0, rounds = 3;
  cudaFuncGetAttributes(&attributes, kernel);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, 128, 0);
  const char *wanted = getenv(name);
  int threads = attributes.maxThreadsPerBlock, processors = 0;
  if (wanted) sscanf(wanted, "%d,%d", &threads, &blocks);
  cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0);
  void *arguments[] = {&rounds};
  int largest = cudaLaunchCooperativeKernel((void *)kernel, 2, threads, arguments);
  int fullest = cudaLaunchCooperativeKernel((void *)kernel, blocks * processors, 128, arguments);
  unsigned result = 0;
  int copied = cudaMemcpyFromSymbol(&result, total, sizeof result);
  printf("%s %d,%d errors %d result %u\n", name, threads, blocks, largest | fullest | copied, result);
}

// A variable named like a kernel says how many threads, and how many blocks for each multiprocessor, to use.
int main() {
  unsigned numbers[2048];
  for (unsigned i = 0; i < 2048; i++) numbers[i] = i * 7 % 61;
  cudaMemcpyToSymbol(input, numbers, sizeof numbers);
  launch_what_fits("unbounded_50", unbounded<50>);
  launch_what_fits("unbounded_54", unbounded<54>);
  launch_what_fits("bounded", bounded);
  launch_what_fits("cooperative_30", cooperative<30>);
  launch_what_fits("full_memories", full_memories);
}
