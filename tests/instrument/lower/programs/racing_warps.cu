// Each warp alone takes two arms, so bits that one warp loses are logged by no other.
#include <cstdio>

#define ARM(n)           \
  case n:                \
    out[n] = out[n] + n; \
    break;
#define FOUR_ARMS(n) ARM(n) ARM(n + 1) ARM(n + 2) ARM(n + 3)

__device__ void take_arm(unsigned arm, volatile unsigned *out) {
  switch (arm) { FOUR_ARMS(0) FOUR_ARMS(4) FOUR_ARMS(8) FOUR_ARMS(12) }
}

// The first warp comes a little later in each launch, so that it meets the others at every step of theirs.
__global__ void race(unsigned delay, unsigned *out) {
  unsigned warp = threadIdx.x / 32;
  for (long long start = clock64(); clock64() - start < (warp ? 0 : delay);) continue;
  take_arm(warp, out);
  take_arm(warp + 8, out);
}

int main() {
  unsigned *out;
  cudaMalloc(&out, 16 * sizeof *out);
  for (unsigned delay = 0; delay < 5000; delay += 10) race<<<1, 256>>>(delay, out);
  printf("errors %d\n", cudaDeviceSynchronize());
}
