// Kernels of each kind that a second body could break. What a thread runs depends on its block's `mood`.
#include <cooperative_groups.h>

#include <cassert>

#include "moods.h"

namespace groups = cooperative_groups;

__device__ unsigned decide(unsigned mood, unsigned value) {
  if (mood & BUSY) {
    for (unsigned i = 0; i < 3 + value % 3; i++) value = value & 1 ? 3 * value + 1 : value / 2;
    if (mood & ODD && threadIdx.x == 37) value += 7;
  }
  switch (mood / KIND) {
    case 1:
      return value + 1;
    case 2:
      return value < 99 ? 0 : value > 9999 ? 1 : value;
    default:
      return value;
  }
}

extern "C" __global__ void warps(const unsigned *moods, unsigned *sum) {
  unsigned value = decide(moods[blockIdx.x], threadIdx.x);
#ifdef EXITS
  if (threadIdx.x % 32 > 30) asm volatile("exit;");
#endif
  if (threadIdx.x % 32 > 29) return;
  atomicAdd(sum, value + __shfl_xor_sync(0x3FFFFFFF, value, 1));
}

extern "C" __global__ void barriers(const unsigned *moods, unsigned *sum) {
  __shared__ unsigned fixed[THREADS];
  extern __shared__ unsigned dynamic[];
  unsigned mood = moods[blockIdx.x];
  fixed[threadIdx.x] = decide(mood, threadIdx.x);
  if (threadIdx.x >= 64) asm volatile("bar.sync 1, %0;" ::"n"(THREADS - 64) : "memory");
  for (unsigned half = THREADS / 2; half; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) dynamic[threadIdx.x] = fixed[threadIdx.x] += fixed[threadIdx.x + half];
  }
  unsigned count = __syncthreads_count(threadIdx.x % 3 == mood % 3);
  if (!threadIdx.x) atomicAdd(sum, dynamic[0] * count);
}

extern "C" __global__ void cooperative(const unsigned *moods, unsigned *sum) {
  unsigned value = 0;
  for (unsigned block = blockIdx.x; block < BLOCKS; block += gridDim.x)
    value += decide(moods[block], threadIdx.x);
  groups::this_grid().sync();
  atomicAdd(sum, value);
}

#if !defined __CUDA_ARCH__ || __CUDA_ARCH__ >= 900
extern "C" __global__ void __cluster_dims__(4) clusters(const unsigned *moods, unsigned *sum) {
  __shared__ unsigned values[THREADS];
  groups::cluster_group cluster = groups::this_cluster();
  values[threadIdx.x] = decide(moods[blockIdx.x], threadIdx.x);
  cluster.sync();
  unsigned value = cluster.map_shared_rank(values, cluster.block_rank() ^ 1)[threadIdx.x ^ 33];
  cluster.sync();
  atomicAdd(sum, value * (1 + cluster.block_rank()));
}
#else
extern "C" __global__ void clusters(const unsigned *, unsigned *) {}
#endif

extern "C" __global__ void __launch_bounds__(THREADS) warpgroup(const unsigned *moods, unsigned *sum) {
  __shared__ __align__(128) unsigned short ones[2048];
  for (int i = threadIdx.x; i < 2048; i += THREADS) ones[i] = 0x3C00;
  unsigned mood = moods[blockIdx.x];
  float sums[4] = {};
  multiply_ones(ones, sums, mood & BUSY ? 3 : 1);
  atomicAdd(sum, decide(mood, threadIdx.x) * (unsigned)(sums[0] + sums[3]));
}

__device__ __noinline__ unsigned twice(unsigned mood, unsigned value) {
  __syncthreads();
  return mood & ODD ? value : 2 * value;
}

__device__ __noinline__ unsigned thrice(unsigned mood, unsigned value) {
  return mood & BUSY ? 3 * value : value;
}

__device__ unsigned (*choices[])(unsigned, unsigned) = {twice, thrice};

extern "C" __global__ void calls(const unsigned *moods, unsigned *sum) {
  unsigned mood = moods[blockIdx.x], table[16];
  for (unsigned i = 0; i < 16; i++) table[i * 5 % 16] = mood * i;
  unsigned value = twice(mood, decide(mood, threadIdx.x)) + table[threadIdx.x % 16];
  if (mood & BUSY) value = choices[blockIdx.x % 2](mood, value) + (unsigned)(9 + 8 * sin(1e9 * value));
  assert(!(mood & FATAL) || threadIdx.x != 5);
  atomicAdd(sum, value);
}

#define STEP(n) \
  if ((n % 5 ? value : mood / ODD) >> n % 7 & 1) value = value * 5 + n;
#define STEPS(n) STEP(n##1) STEP(n##2) STEP(n##3) STEP(n##4) STEP(n##5) STEP(n##6) STEP(n##7) STEP(n##8)

extern "C" __global__ void words(const unsigned *moods, unsigned *sum) {
  unsigned mood = moods[blockIdx.x], value = mood & BUSY ? threadIdx.x * 0x9E3779B1u : 0;
  STEPS(1)
  STEPS(2)
  STEPS(3)
  STEPS(4)
  STEPS(5)
  STEPS(6)
  atomicAdd(sum, value);
}

int main(int argc, char **argv) {
  return play({warps, barriers, cooperative, clusters, warpgroup, calls, words}, argc > 1 ? argv[1] : "");
}
