// Keeps N numbers in registers through a loop, in which 96 different decisions are made.
#pragma once

#define DECIDE(n) sums[(n) % N] += sums[((n) + 1) % N] > (n) ? in[i + (n)] : 1;
#define DECIDE_4(n) DECIDE(n) DECIDE(n + 1) DECIDE(n + 2) DECIDE(n + 3)
#define DECIDE_16(n) DECIDE_4(n) DECIDE_4(n + 4) DECIDE_4(n + 8) DECIDE_4(n + 12)

template <int N>
__device__ __forceinline__ unsigned crowded(const volatile unsigned *in, int rounds) {
  unsigned sums[N];
#pragma unroll
  for (int j = 0; j < N; j++) sums[j] = in[j + threadIdx.x];
#pragma unroll 1
  for (int i = 0; i < rounds; i++) {
    DECIDE_16(0) DECIDE_16(16) DECIDE_16(32) DECIDE_16(48) DECIDE_16(64) DECIDE_16(80)
  }
  unsigned total = 0;
#pragma unroll
  for (int j = 0; j < N; j++) total = total * 31 + sums[j];
  return total;
}
