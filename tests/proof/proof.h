// Runs random programs: `programs THREADS...` prints a hash of each one's results, for the host and the
// device. With -DORACLE it is plain C++ for gcov, in which each decision also records its own outcomes.
#pragma once
#include <cstdio>
#include <cstdlib>
#include <cstring>

#ifdef ORACLE
#include <set>
#include <tuple>
#endif

#ifndef __CUDACC__
#define __host__
#define __device__
#define __noinline__
#define __forceinline__ inline
#endif

#ifdef ORACLE
static struct outcomes : std::set<std::tuple<const char *, int, int, unsigned>> {
  unsigned note(const char *kind, int line, int position, unsigned value) {
    emplace(kind, line, position, value);
    return value;
  }
  ~outcomes() {
    for (auto [kind, line, position, value] : *this)
      fprintf(stderr, "%s %d %d %u\n", kind, line, position, value);
  }
} outcomes;

#define DECIDE(position, ...) outcomes.note("branch", __LINE__, position, bool((__VA_ARGS__)))
#define DECLARE(position, name, ...) AFTER(position, (__VA_ARGS__), name)
#define OPERAND(position, ...) outcomes.note("condition", __LINE__, position, bool((__VA_ARGS__)))
#define SELECT(value) outcomes.note("switch", __LINE__, 0, value)
#else
#define DECIDE(position, ...) __VA_ARGS__
#define DECLARE(position, name, ...) __VA_ARGS__
#define OPERAND(position, ...) __VA_ARGS__
#define SELECT(value) value
#endif
// The parentheses of `condition` and `start` only hide commas from the macro.
#define BARE(...) __VA_ARGS__
#define CHOICE(condition, position) DECIDE(position, BARE condition)
#define AFTER(position, start, ...) \
  BARE start;                       \
  DECIDE(position, __VA_ARGS__)

#ifdef __CUDA_ARCH__
#define STOP() __trap()
#else
#define STOP() abort()
#endif

// Each thread has its own cells of shared and of global memory. Programs write to the first four.
enum { ALWAYS_ZERO = 4, RECURSIONS, CONVERSIONS, CELLS, BLOCK = 48, MAX_THREADS = 256 };

// With -DCROWD=N, that many blocks come first and repeat the first two threads, so that the rest find a gate
// open.
#ifndef CROWD
#define CROWD 0
#endif

typedef unsigned program(unsigned a, unsigned b, float x, unsigned *s, unsigned *g);

__host__ __device__ inline unsigned BITS(float x) {
  unsigned bits;
  memcpy(&bits, &x, sizeof bits);
  return bits;
}

__host__ __device__ inline bool depth_left(unsigned *g) {
  return g[RECURSIONS]++ < 1;
}

__host__ __device__ inline unsigned mix(unsigned hash, unsigned value) {
  hash = (hash ^ value) * 0x9E3779B1u;
  return hash ^ hash >> 15;
}

template <typename Program>
__host__ __device__ unsigned run_thread(Program function, unsigned input, unsigned *s, unsigned *g) {
  for (unsigned i = 0; i < CELLS; i++) s[i] = g[i] = i < ALWAYS_ZERO ? mix(input, i) : 0;
#ifdef __CUDA_ARCH__
  __syncthreads();  // so that the optimiser forgets what the cells hold
#endif
  unsigned hash = function(mix(input, 7), mix(input, 8), (float)(input % 9), s, g);
#ifdef __CUDA_ARCH__
  __syncthreads();
#endif
  for (unsigned i = 0; i < CELLS; i++) hash = mix(mix(hash, s[i]), g[i]);
  return hash;
}

#if defined __CUDACC__ && !defined HOST_ONLY
template <program function>
struct direct_call {
  __host__ __device__ unsigned operator()(unsigned a, unsigned b, float x, unsigned *s, unsigned *g) const {
    return function(a, b, x, s, g);
  }
};

// Dynamic shared memory starts where the probes' variable seems to lie, so half of the programs use it.
template <program function, bool is_dynamic>
__global__ void kernel(unsigned input, unsigned *cells, unsigned *sum) {
  __shared__ unsigned fixed[BLOCK * CELLS];
  extern __shared__ unsigned dynamic[];
  bool repeats = (int)blockIdx.x < CROWD;
  unsigned thread = repeats ? threadIdx.x % 2 : (blockIdx.x - CROWD) * blockDim.x + threadIdx.x;
  cells += (blockIdx.x * blockDim.x + threadIdx.x) * CELLS;
  unsigned *shared = (is_dynamic ? dynamic : fixed) + threadIdx.x * CELLS;
  unsigned hash = run_thread(direct_call<function>(), mix(input, thread), shared, cells);
  if (!repeats) atomicAdd(sum, hash);
}

template <program function, unsigned seed>
void run_on_device(unsigned threads) {
  static unsigned *memory;
  if (!memory &&
      cudaMalloc(&memory, ((CROWD * BLOCK + MAX_THREADS) * CELLS + 1) * sizeof *memory) != cudaSuccess)
    return;
  unsigned block = threads < BLOCK ? threads : BLOCK;
  unsigned sum = 0;
  cudaMemset(memory, 0, sizeof sum);
  kernel<function, seed % 2><<<CROWD + threads / block, block, BLOCK * CELLS * sizeof sum>>>(
      mix(seed, threads), memory + 1, memory);
  cudaError_t error = cudaMemcpy(&sum, memory, sizeof sum, cudaMemcpyDeviceToHost);
  printf("device %u %u %08x%s\n", seed, threads, sum, error ? cudaGetErrorName(error) : "");
}
#define RUN_ON_DEVICE(function, seed) run_on_device<function, seed>(atoi(argv[i]));
#else
#define RUN_ON_DEVICE(function, seed)
#endif

inline void run_on_host(program *function, unsigned seed, unsigned threads) {
  unsigned input = mix(seed, threads);
  unsigned sum = 0;
  for (unsigned thread = 0; thread < threads; thread++) {
    unsigned s[CELLS], g[CELLS];
    sum += run_thread(function, mix(input, thread), s, g);
  }
  printf("host %u %u %08x\n", seed, threads, sum);
}

#define RUN(function, seed)                   \
  run_on_host(function, seed, atoi(argv[i])); \
  RUN_ON_DEVICE(function, seed)
#define MAIN(runs)                   \
  int main(int argc, char **argv) {  \
    for (int i = 1; i < argc; i++) { \
      runs                           \
    }                                \
  }
