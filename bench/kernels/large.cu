// Kernels with no registers to spare, and with over a thousand probes.
#include "timing.h"

constexpr int kWidth = 96, kKeys = 32;

// Causal attention with a running softmax. A thread keeps its query and its output in registers.
__global__ void __launch_bounds__(128)
    attention(int length, const float *queries, const float *keys, const float *values, float *out) {
  __shared__ float key_tile[kKeys][kWidth], value_tile[kKeys][kWidth];
  int position = blockIdx.x * 128 + threadIdx.x;
  size_t head = static_cast<size_t>(blockIdx.y) * length * kWidth;
  float query[kWidth], sums[kWidth] = {}, highest = -1e30f, total = 0;
#pragma unroll
  for (int d = 0; d < kWidth; d++) query[d] = queries[head + position * kWidth + d];
  for (int start = 0; start < (blockIdx.x + 1) * 128; start += kKeys) {
    for (int i = threadIdx.x; i < kKeys * kWidth; i += 128) {
      key_tile[i / kWidth][i % kWidth] = keys[head + start * kWidth + i];
      value_tile[i / kWidth][i % kWidth] = values[head + start * kWidth + i];
    }
    __syncthreads();
    for (int k = 0; k < kKeys; k++) {
      if (start + k > position) break;
      float score = 0;
#pragma unroll
      for (int d = 0; d < kWidth; d++) score += query[d] * key_tile[k][d];
      if (score > highest) {
        float scale = __expf(highest - score);
        total *= scale;
#pragma unroll
        for (int d = 0; d < kWidth; d++) sums[d] *= scale;
        highest = score;
      }
      float weight = __expf(score - highest);
      total += weight;
#pragma unroll
      for (int d = 0; d < kWidth; d++) sums[d] += weight * value_tile[k][d];
    }
    __syncthreads();
  }
#pragma unroll
  for (int d = 0; d < kWidth; d++) out[head + position * kWidth + d] = total > 0 ? sums[d] / total : 0;
}

// Each use of the macro is a function of its own, with seven probes: its entry, a loop and two decisions.
#define RULE(id)                                                                \
  struct Rule##id {                                                             \
    static __device__ __forceinline__ float on(float x) {                       \
      for (int i = 0; i < 4; i++) x = x * x * 0.5f + 0.3f + 0.001f * (id % 97); \
      if (x < 0) return -x;                                                     \
      return x > 0.4f ? x - 0.25f : x + __sinf(x);                              \
    }                                                                           \
  };
#define APPLY(id) x = Rule##id::on(x);
#define TEN(f, tens)                                                                                 \
  f(tens##0) f(tens##1) f(tens##2) f(tens##3) f(tens##4) f(tens##5) f(tens##6) f(tens##7) f(tens##8) \
      f(tens##9)
#define FIFTY(f, hundreds) \
  TEN(f, hundreds##0) TEN(f, hundreds##1) TEN(f, hundreds##2) TEN(f, hundreds##3) TEN(f, hundreds##4)
#define ALL(f) FIFTY(f, 1) FIFTY(f, 2) FIFTY(f, 3)

ALL(RULE)

__global__ void thousand_probes(const float *in, float *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = in[i];
  ALL(APPLY)
  out[i] = x;
}

int main() {
  const int length = 1024, heads = 64, n = length * heads * kWidth;
  float *in = device_array<float>(n), *out = device_array<float>(n);
  measure("attention", 1, out, n,
          [&] { attention<<<dim3(length / 128, heads), 128>>>(length, in, in, in, out); });
  measure("thousand_probes", 2, out, n, [&] { thousand_probes<<<n / 256, 256>>>(in, out); });
}
