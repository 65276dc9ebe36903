// It needs few registers, and its 512 outcomes need 16 more.
#define DECIDE(n) value = value & (1u << (n) % 29) ? value * 3 + (n) : value / 2 + other;
#define DECIDE_4(n) DECIDE(n) DECIDE(n + 1) DECIDE(n + 2) DECIDE(n + 3)
#define DECIDE_16(n) DECIDE_4(n) DECIDE_4(n + 4) DECIDE_4(n + 8) DECIDE_4(n + 12)
#define DECIDE_64(n) DECIDE_16(n) DECIDE_16(n + 16) DECIDE_16(n + 32) DECIDE_16(n + 48)

__device__ unsigned callee(const unsigned *in, int rounds) {
  unsigned value = threadIdx.x;
#pragma unroll 1
  for (int i = 0; i < rounds; i++) {
    unsigned other = in[i] + 1;
    DECIDE_64(0) DECIDE_64(64) DECIDE_64(128) DECIDE_64(192)
  }
  return value;
}
