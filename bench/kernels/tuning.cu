// Kernels with many decisions, to try changes on. unseen.cu has others of the same kinds.
#include "timing.h"

__global__ void csr_product(int rows, const int *starts, const int *columns, const float *values,
                            const float *x, float *y) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  float sum = 0;
  for (int at = starts[row]; at < starts[row + 1]; at++) {
    float value = values[at];
    if (value > 0.1f && columns[at] != row) sum += value * x[columns[at]];
  }
  y[row] = sum;
}

__global__ void hash_lookup(int n, const unsigned *table, unsigned mask, int *found) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  unsigned key = scramble(i) % 64 + 1, slot = scramble(i / 8) & mask;
  int result = -1;
  for (int tries = 0; tries < 32; tries++) {
    unsigned held = table[slot];
    if (held == key) {
      result = slot;
      break;
    }
    if (held == 0) break;
    slot = (slot + 1) & mask;
  }
  found[i] = result;
}

__global__ void binary_search(int n, const int *sorted, int size, const int *keys, int *places) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  int key = keys[i], low = 0, high = size - 1, place = -1;
  while (low <= high) {
    int middle = (low + high) / 2, value = sorted[middle];
    if (value == key) {
      place = middle;
      break;
    } else if (value < key) {
      low = middle + 1;
    } else {
      high = middle - 1;
    }
  }
  places[i] = place;
}

__global__ void relax_edges(int nodes, const int *starts, const int *targets, const float *weights,
                            const float *distances, float *next) {
  int node = blockIdx.x * blockDim.x + threadIdx.x;
  if (node >= nodes) return;
  float best = distances[node];
  if (best > 0.05f) {
    for (int edge = starts[node]; edge < starts[node + 1]; edge++) {
      int other = targets[edge];
      if (other == node || distances[other] > 0.9f) continue;
      float through = distances[other] + weights[edge];
      if (through < best) best = through;
    }
  }
  next[node] = best;
}

__device__ bool hits_sphere(float3 direction, float4 sphere, float &distance) {
  float along = sphere.x * direction.x + sphere.y * direction.y + sphere.z * direction.z;
  if (along < 0) return false;
  float gap = sphere.x * sphere.x + sphere.y * sphere.y + sphere.z * sphere.z - along * along;
  if (gap > sphere.w * sphere.w) return false;
  distance = along - sqrtf(sphere.w * sphere.w - gap);
  return true;
}

__global__ void trace_spheres(int side, const float4 *spheres, int count, float *image) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= side || y >= side) return;
  float u = 2.0f * x / side - 1, v = 2.0f * y / side - 1, scale = rsqrtf(u * u + v * v + 1);
  float3 direction = {u * scale, v * scale, scale};
  float nearest = 1e9f;
  int hit = -1;
  for (int i = 0; i < count; i++) {
    float distance;
    if (hits_sphere(direction, spheres[i], distance) && distance < nearest) {
      nearest = distance;
      hit = i;
    }
  }
  image[y * side + x] = hit < 0 ? 0 : hit % 2 ? nearest : 0.5f * nearest;
}

__device__ void bounce(float &place, float &speed) {
  if (place < 0) {
    place = -place;
    speed = -speed;
  } else if (place > 1) {
    place = 2 - place;
    speed = -speed;
  }
}

__global__ void move_particles(int n, int steps, const float4 *particles, float *heights) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float4 p = particles[i];
  for (int step = 0; step < steps; step++) {
    p.w -= 0.02f;
    if (p.z * p.z + p.w * p.w > 1) p.z *= 0.9f, p.w *= 0.9f;
    p.x += 0.1f * p.z;
    p.y += 0.1f * p.w;
    bounce(p.x, p.z);
    bounce(p.y, p.w);
  }
  heights[i] = p.x + p.y;
}

__device__ float saturate_between(float value, float low, float high) {
  if (value < low) return low;
  if (value > high) return high;
  return value;
}

__global__ void guarded_blur(int side, const float *in, float *out) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int dy = -1; dy <= 1; dy++) {
    for (int dx = -1; dx <= 1; dx++) {
      int u = x + dx, v = y + dy;
      if (u < 0 || u >= side || v < 0 || v >= side) continue;
      sum += saturate_between(in[v * side + u], 0.1f, 0.9f);
    }
  }
  out[y * side + x] = sum;
}

__global__ void rgb_to_hue(int n, const uchar4 *pixels, float *hues) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float r = pixels[i].x, g = pixels[i].y, b = pixels[i].z;
  float most = r > g ? (r > b ? r : b) : (g > b ? g : b), least = r < g ? (r < b ? r : b) : (g < b ? g : b);
  float hue = 0;
  if (most > least) {
    if (most == r)
      hue = (g - b) / (most - least);
    else if (most == g)
      hue = 2 + (b - r) / (most - least);
    else
      hue = 4 + (r - g) / (most - least);
    if (hue < 0) hue += 6;
  }
  hues[i] = hue;
}

__global__ void quantise_int8(int n, const float4 *in, float scale, int *out) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    float4 four = in[i];
    const float values[] = {four.x, four.y, four.z, four.w};
    int packed = 0;
    for (int k = 0; k < 4; k++) {
      float scaled = (values[k] - 0.5f) * scale;
      int level = scaled >= 0 ? (int)(scaled + 0.5f) : (int)(scaled - 0.5f);
      if (level > 127) level = 127;
      if (level < -127) level = -127;
      packed |= (level & 255) << 8 * k;
    }
    out[i] = packed;
  }
}

__global__ void ternary_dot(int rows, int words, const unsigned *weights, const float *x, float *y) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  float sum = 0;
  for (int word = 0; word < words; word++) {
    unsigned packed = weights[word * rows + row];
#pragma unroll
    for (int k = 0; k < 16; k++) {
      unsigned code = packed >> 2 * k & 3;
      if (code == 1)
        sum += x[word * 16 + k];
      else if (code == 2)
        sum -= x[word * 16 + k];
    }
  }
  y[row] = sum;
}

__device__ bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

__global__ void count_words(int lines, int length, const char *text, int *counts) {
  int line = blockIdx.x * blockDim.x + threadIdx.x;
  if (line >= lines) return;
  int words = 0, numbers = 0;
  bool is_inside = false;
  for (int at = 0; at < length; at++) {
    char c = text[at * lines + line];
    if (c == '\0') break;
    if (is_letter(c)) {
      if (!is_inside) words++;
      is_inside = true;
    } else {
      if (c >= '0' && c <= '9') numbers++;
      is_inside = false;
    }
  }
  counts[line] = words * 100 + numbers;
}

__global__ void block_histogram(int n, const float *values, int *counts) {
  __shared__ int bins[64];
  if (threadIdx.x < 64) bins[threadIdx.x] = 0;
  __syncthreads();
  for (int k = 0; k < 8; k++) {
    int i = (blockIdx.x * 8 + k) * blockDim.x + threadIdx.x;
    if (i >= n) break;
    int bin = (int)(values[i] * 80) - 8;
    if (bin < 0)
      bin = 0;
    else if (bin > 63)
      bin = 63;
    atomicAdd(&bins[bin], 1);
  }
  __syncthreads();
  if (threadIdx.x < 64) counts[blockIdx.x * 64 + threadIdx.x] = bins[threadIdx.x] * threadIdx.x;
}

// LCOV_EXCL_START
int main() {
  const int n = 1 << 24, side = 4096, rows = 3000000;
  const dim3 patch(32, 8), patches(side / 32, side / 8);
  float *x = device_array<float>(4 * n), *y = device_array<float>(n);
  int *numbers = device_array<int>(n), *keys = device_array<int>(n, 12000);
  int *starts = generate<int>(
      rows + 1, EACH_ELEMENT { return 8 * i + scramble(i) % 8; });
  int *columns = generate<int>(
      8 * rows + 8, EACH_ELEMENT { return (i / 8 + scramble(i) % 64) % rows; });
  unsigned *table = generate<unsigned>(
      1 << 16, EACH_ELEMENT { return chance(i) < 0.2f ? 0 : scramble(i) % 64 + 1; });
  unsigned *noise = generate<unsigned>(
      n, EACH_ELEMENT { return scramble(i); });
  int *sorted = generate<int>(
      4096, EACH_ELEMENT { return 3 * i; });
  float4 *spheres = generate<float4>(
      32, EACH_ELEMENT {
        return float4{12 * chance(i) - 6, 12 * chance(i + 99) - 6, 8 * chance(i + 999) - 1, 1};
      });
  char *text = generate<char>(
      4 * n, EACH_ELEMENT { return chance(i) < 0.002f ? 0 : 32 + scramble(i) % 95; });
  float4 *quads = reinterpret_cast<float4 *>(x);
  measure("csr_product", 2, y, rows,
          [&] { csr_product<<<blocks_for(rows), 256>>>(rows, starts, columns, x, x, y); });
  measure("hash_lookup", 2, numbers, n, [&] { hash_lookup<<<n / 256, 256>>>(n, table, 0xFFFF, numbers); });
  measure("binary_search", 2, numbers, n,
          [&] { binary_search<<<n / 256, 256>>>(n, sorted, 4096, keys, numbers); });
  measure("relax_edges", 2, y, rows,
          [&] { relax_edges<<<blocks_for(rows), 256>>>(rows, starts, columns, x, x + n, y); });
  measure("trace_spheres", 2, y, n, [&] { trace_spheres<<<patches, patch>>>(side, spheres, 32, y); });
  measure("move_particles", 2, y, rows,
          [&] { move_particles<<<blocks_for(rows), 256>>>(rows, 64, quads, y); });
  measure("guarded_blur", 2, y, n, [&] { guarded_blur<<<patches, patch>>>(side, x, y); });
  measure("rgb_to_hue", 2, y, n,
          [&] { rgb_to_hue<<<n / 256, 256>>>(n, reinterpret_cast<uchar4 *>(noise), y); });
  measure("quantise_int8", 2, numbers, n, [&] { quantise_int8<<<1024, 256>>>(n, quads, 300, numbers); });
  measure("ternary_dot", 2, y, n / 8, [&] { ternary_dot<<<n / 8 / 128, 128>>>(n / 8, 8, noise, x, y); });
  measure("count_words", 2, numbers, n / 8,
          [&] { count_words<<<n / 8 / 256, 256>>>(n / 8, 32, text, numbers); });
  measure("block_histogram", 2, numbers, n / 8,
          [&] { block_histogram<<<4 * n / 2048, 256>>>(4 * n - 5, x, numbers); });
}
// LCOV_EXCL_STOP
