// Many instantiations of a few long, unrolled kernels, as in a library for inference.
#include <cuda_fp16.h>

#include <cassert>

template <int Width>
__device__ float warp_sum(float x) {
#pragma unroll
  for (int offset = Width / 2; offset; offset /= 2) x += __shfl_xor_sync(~0u, x, offset);
  return x;
}

template <class T, int Size>
struct Row {
  float values[Size];

  __device__ void load(const T *from, int left) {
#pragma unroll
    for (int i = 0; i < Size; i++)
      values[i] = i * 32 + threadIdx.x < left ? float(from[i * 32 + threadIdx.x]) : 0;
  }

  __device__ float dot(const Row &other) const {
    float sum = 0;
#pragma unroll
    for (int i = 0; i < Size; i++) sum += values[i] * other.values[i];
    return warp_sum<32>(sum);
  }
};

template <class T, int Head, int Queries, bool IsCausal>
__global__ void attend(const T *q, const T *k, const T *v, const float *mask, float *out, int keys, int width,
                       float limit) {
  assert(width <= Head);
  Row<T, Head / 32> queries[Queries], sums[Queries] = {}, key, value;
  float largest[Queries], total[Queries];
  int first = blockIdx.x * Queries;
#pragma unroll
  for (int i = 0; i < Queries; i++) {
    queries[i].load(q + (first + i) * width, width);
    largest[i] = -1e30f;
    total[i] = 0;
  }
  for (int at = 0; at < keys; at++) {
    key.load(k + at * width, width);
    value.load(v + at * width, width);
#pragma unroll
    for (int i = 0; i < Queries; i++) {
      if (IsCausal && at > first + i) continue;
      float score = queries[i].dot(key);
      if (limit > 0) score = limit * tanhf(score / limit);
      if (mask) score += mask[(first + i) * keys + at];
      float scale = score > largest[i] ? expf(largest[i] - score) : 1;
      largest[i] = fmaxf(largest[i], score);
      float weight = expf(score - largest[i]);
      total[i] = total[i] * scale + weight;
#pragma unroll
      for (int j = 0; j < Head / 32; j++)
        sums[i].values[j] = sums[i].values[j] * scale + weight * value.values[j];
    }
  }
#pragma unroll
  for (int i = 0; i < Queries; i++)
#pragma unroll
    for (int j = 0; j < Head / 32; j++)
      if (j * 32 + threadIdx.x < width)
        out[(first + i) * width + j * 32 + threadIdx.x] = sums[i].values[j] / total[i];
}

template <class T, int... Heads>
const void *const of_type[] = {(void *)attend<T, Heads, 2, false>..., (void *)attend<T, Heads, 4, true>...,
                               (void *)attend<T, Heads, 8, false>..., (void *)attend<T, Heads, 8, true>...};

const void *const *kernels[] = {of_type<float, 64, 96, 128, 256>, of_type<half, 64, 96, 128, 256>};
