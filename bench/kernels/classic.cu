// Eight kinds of kernel: bound by memory, by arithmetic, by registers and by divergence.
#include "timing.h"

__global__ void saxpy(int n, float a, const float *x, float *y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}

constexpr int kTile = 32;

__global__ void tiled_gemm(int n, const float *a, const float *b, float *c) {
  __shared__ float a_tile[kTile][kTile], b_tile[kTile][kTile];
  int x = threadIdx.x, y = threadIdx.y;
  int row = blockIdx.y * kTile + y, column = blockIdx.x * kTile + x;
  float sum = 0;
  for (int start = 0; start < n; start += kTile) {
    a_tile[y][x] = row < n && start + x < n ? a[row * n + start + x] : 0;
    b_tile[y][x] = column < n && start + y < n ? b[(start + y) * n + column] : 0;
    __syncthreads();
    for (int k = 0; k < kTile; k++) sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  if (row < n && column < n) c[row * n + column] = sum;
}

// 256 threads make a tile of 128 by 128, each 8 by 8 of it.
__global__ void register_gemm(int n, const float *a, const float *b, float *c) {
  __shared__ float a_tile[8][128], b_tile[8][128];
  int x = threadIdx.x % 16 * 8, y = threadIdx.x / 16 * 8;
  int row = blockIdx.y * 128, column = blockIdx.x * 128;
  float sums[8][8] = {};
  for (int start = 0; start < n; start += 8) {
    for (int part = 0; part < 4; part++) {
      int i = part * 256 + threadIdx.x;
      a_tile[i % 8][i / 8] = a[(row + i / 8) * n + start + i % 8];
      b_tile[i / 128][i % 128] = b[(start + i / 128) * n + column + i % 128];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 8; k++)
#pragma unroll
      for (int i = 0; i < 8; i++)
#pragma unroll
        for (int j = 0; j < 8; j++) sums[i][j] += a_tile[k][y + i] * b_tile[k][x + j];
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < 8; i++)
#pragma unroll
    for (int j = 0; j < 8; j++) c[(row + y + i) * n + column + x + j] = sums[i][j];
}

__global__ void mandelbrot(int n, int limit, int *counts) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= n || y >= n) return;
  float real = 3.0f * x / n - 2, imaginary = 3.0f * y / n - 1.5f, u = 0, v = 0;
  int count = 0;
  while (count < limit) {
    if (u * u + v * v > 4) break;
    float next = u * u - v * v + real;
    v = 2 * u * v + imaginary;
    u = next;
    count++;
  }
  counts[y * n + x] = count;
}

__device__ void attract(float4 self, float4 other, float3 &pull) {
  float x = other.x - self.x, y = other.y - self.y, z = other.z - self.z;
  float inverse = rsqrtf(x * x + y * y + z * z + 0.01f);
  float strength = other.w * inverse * inverse * inverse;
  pull.x += x * strength;
  pull.y += y * strength;
  pull.z += z * strength;
}

__global__ void n_body(int n, const float4 *bodies, float *pulls) {
  __shared__ float4 tile[256];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float4 self = bodies[i];
  float3 pull = {0, 0, 0};
  for (int start = 0; start < n; start += 256) {
    tile[threadIdx.x] = bodies[start + threadIdx.x];
    __syncthreads();
    for (int j = 0; j < 256; j++) attract(self, tile[j], pull);
    __syncthreads();
  }
  pulls[i] = fabsf(pull.x) + fabsf(pull.y) + fabsf(pull.z);
}

__global__ void bitonic(const int *in, int *out) {
  __shared__ int keys[1024];
  unsigned i = threadIdx.x;
  keys[i] = in[blockIdx.x * 1024 + i];
  __syncthreads();
  for (unsigned size = 2; size <= blockDim.x; size *= 2) {
    for (unsigned stride = size / 2; stride > 0; stride /= 2) {
      unsigned partner = i ^ stride;
      if (partner > i) {
        int mine = keys[i], theirs = keys[partner];
        bool swaps = (i & size) == 0 ? mine > theirs : mine < theirs;
        if (swaps) {
          keys[i] = theirs;
          keys[partner] = mine;
        }
      }
      __syncthreads();
    }
  }
  out[blockIdx.x * 1024 + i] = keys[i];
}

__device__ int clamp_index(int i, int n) {
  if (i < 0) return 0;
  if (i >= n) return n - 1;
  return i;
}

// A blur that leaves out neighbours that differ too much: little arithmetic, and many small decisions.
__global__ void stencil(int n, const float *in, float *out) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= n || y >= n) return;
  float centre = in[y * n + x], sum = 0, weight = 0;
  for (int dy = -1; dy <= 1; dy++) {
    for (int dx = -1; dx <= 1; dx++) {
      float value = in[clamp_index(y + dy, n) * n + clamp_index(x + dx, n)];
      if (fabsf(value - centre) < 0.5f) {
        sum += value;
        weight += 1;
      }
    }
  }
  out[y * n + x] = sum / weight;
}

__global__ void reduce(int n, const float *in, float *sums) {
  __shared__ float partial[256];
  float sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) sum += in[i];
  partial[threadIdx.x] = sum;
  __syncthreads();
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

int main() {
  const int n = 1 << 26, side = 2048, bodies = 1 << 16;
  float *x = device_array<float>(n), *y = device_array<float>(n);
  int *keys = device_array<int>(n / 4, 1e6), *numbers = device_array<int>(n / 4);
  const dim3 patch(32, 8);
  measure("saxpy", 4, y, n, [&] { saxpy<<<n / 256, 256>>>(n, 2, x, y); });
  measure("tiled_gemm", 1, y, n, [&] { tiled_gemm<<<dim3(64, 64), dim3(kTile, kTile)>>>(side, x, x, y); });
  measure("register_gemm", 2, y, n, [&] { register_gemm<<<dim3(16, 16), 256>>>(side, x, x, y); });
  measure("mandelbrot", 4, numbers, n / 4,
          [&] { mandelbrot<<<dim3(128, 512), patch>>>(4096, 256, numbers); });
  measure("n_body", 1, y, bodies,
          [&] { n_body<<<bodies / 256, 256>>>(bodies, reinterpret_cast<float4 *>(x), y); });
  measure("bitonic", 2, numbers, n / 4, [&] { bitonic<<<8192, 1024>>>(keys, numbers); });
  measure("stencil", 4, y, n, [&] { stencil<<<dim3(256, 1024), patch>>>(8192, x, y); });
  measure("reduce", 4, y, 1024, [&] { reduce<<<1024, 256>>>(n, x, y); });
}
