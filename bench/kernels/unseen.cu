// The kernels whose figures are published. Try changes on tuning.cu, and keep or drop none by what these
// show.
#include "timing.h"

__global__ void ell_product(int rows, int width, const int *columns, const float *values, const float *x,
                            float *y) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row < rows) {
    float sum = 0;
    for (int k = 0; k < width; k++) {
      int column = columns[k * rows + row];
      if (column >= 0) sum += values[k * rows + row] * x[column];
    }
    y[row] = sum;
  }
}

__global__ void sparse_overlap(int pairs, const int *starts, const int *indices, int *common) {
  int pair = blockIdx.x * blockDim.x + threadIdx.x;
  if (pair >= pairs) return;
  int a = starts[pair], b = starts[pair + 1], count = 0;
  const int a_end = b, b_end = starts[pair + 2];
  while (a < a_end && b < b_end) {
    int left = indices[a] - 4 * starts[pair], right = indices[b] - 4 * a_end;
    if (left == right) count++;
    if (left <= right) a++;
    if (right <= left) b++;
  }
  common[pair] = count;
}

__global__ void bloom_query(int n, const unsigned *keys, const unsigned *filter, unsigned mask,
                            int *answers) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  unsigned hash = scramble(keys[i]), step = hash >> 17 | 1;
  bool may_hold = true;
  for (int k = 0; k < 6 && may_hold; k++, hash += step)
    if (!(filter[hash >> 5 & mask] >> hash % 32 & 1)) may_hold = false;
  answers[i] = may_hold ? 1 : 0;
}

__global__ void walk_forest(int n, int trees, const float2 *nodes, const float4 *samples, float *scores) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float4 sample = samples[i];
  float score = 0;
  for (int tree = 0; tree < trees; tree++) {
    int at = 1;
    while (at < 64) {
      float2 node = nodes[tree * 128 + at];
      if (node.x < 0.05f) break;
      float feature = node.x < 0.4f ? sample.x : node.x < 0.7f ? sample.y : sample.z;
      at = feature < node.y ? 2 * at : 2 * at + 1;
    }
    score += nodes[tree * 128 + at].y;
  }
  scores[i] = score;
}

__global__ void nearest_two(int n, int count, const float2 *centres, const float2 *points, int *labels) {
  extern __shared__ float2 cached[];
  for (int k = threadIdx.x; k < count; k += blockDim.x) cached[k] = centres[k];
  __syncthreads();
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float2 point = points[i];
  float best = 1e9f, second = 1e9f;
  int label = 0;
  for (int k = 0; k < count; k++) {
    float x = point.x - cached[k].x, y = point.y - cached[k].y, distance = x * x + y * y;
    if (distance < best) {
      second = best;
      best = distance;
      label = k;
    } else if (distance < second) {
      second = distance;
    }
  }
  labels[i] = best < 0.8f * second ? label : -1;
}

__global__ void search_upwards(int nodes, int level, const int *starts, const int *neighbours,
                               const int *levels, int *parents) {
  int node = blockIdx.x * blockDim.x + threadIdx.x;
  if (node >= nodes) return;
  int parent = -1;
  if (levels[node] > level) {
    for (int edge = starts[node]; edge < starts[node + 1]; edge++) {
      if (levels[neighbours[edge]] == level) {
        parent = neighbours[edge];
        break;
      }
    }
  }
  parents[node] = parent;
}

__global__ void march_volume(int side, const float *density, float *image) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= side || y >= side) return;
  float u = 64.0f * x / side, v = 64.0f * y / side, du = (u - 32) / 128, dv = (v - 32) / 128, light = 0,
        clear = 1;
  for (int depth = 0; depth < 64; depth++, u += du, v += dv) {
    if (u < 0 || u >= 64 || v < 0 || v >= 64) break;
    float value = density[(depth * 64 + (int)v) * 64 + (int)u];
    if (value < 0.6f) continue;
    float opacity = value > 0.9f ? 0.5f : 0.1f;
    light += clear * opacity * value;
    clear *= 1 - opacity;
    if (clear < 0.02f) break;
  }
  image[y * side + x] = light;
}

__device__ float nearest_image(float gap) {
  if (gap > 0.5f) return gap - 1;
  if (gap < -0.5f) return gap + 1;
  return gap;
}

__global__ void pair_energy(int n, const float4 *atoms, float *energies) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float4 self = atoms[i];
  float energy = 0;
  for (int j = i & ~31; j <= (i | 31); j++) {
    if (j == i) continue;
    float4 other = atoms[j];
    float x = nearest_image(other.x - self.x), y = nearest_image(other.y - self.y),
          z = nearest_image(other.z - self.z);
    float square = x * x + y * y + z * z + 0.01f;
    if (square < 0.16f) {
      float inverse = 0.01f / square, sixth = inverse * inverse * inverse;
      energy += sixth * (sixth - 1);
    }
  }
  energies[i] = energy;
}

__global__ void thin_edges(int side, const float *strength, const float *angles, int *edges) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, at = y * side + x;
  if (x == 0 || y == 0 || x >= side - 1 || y >= side - 1) return;
  float angle = 180 * angles[at], own = strength[at];
  int step;
  if (angle < 22.5f || angle >= 157.5f)
    step = 1;
  else if (angle < 67.5f)
    step = side + 1;
  else if (angle < 112.5f)
    step = side;
  else
    step = side - 1;
  if (own < strength[at - step] || own < strength[at + step])
    edges[at] = 0;
  else
    edges[at] = own > 0.8f ? 2 : own > 0.4f ? 1 : 0;
}

__global__ void game_of_life(int side, const char *cells, int *next) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, alive = 0;
  for (int dy = -1; dy <= 1; dy++)
    for (int dx = -1; dx <= 1; dx++)
      if ((dx || dy) && x + dx >= 0 && x + dx < side && y + dy >= 0 && y + dy < side)
        alive += cells[(y + dy) * side + x + dx] & 1;
  next[y * side + x] = alive == 3 || (alive == 2 && cells[y * side + x] & 1) ? 1 : 0;
}

__device__ unsigned four_bit_float(float value) {
  unsigned sign = value < 0 ? 8 : 0;
  value = fabsf(value);
  if (value > 0.29f) {
    if (value > 0.58f) return sign + (value > 0.83f ? 3 : 2);
    return sign + (value > 0.41f ? 5 : 4);
  }
  if (value > 0.086f) return sign + (value > 0.21f ? 7 : 6);
  return sign + (value > 0.0026f ? 1 : 0);
}

__global__ void quantise_4_bits(int n, const float4 *in, int *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float4 four = in[i];
  const float values[] = {four.x - 0.5f, four.y - 0.5f, four.z - 0.5f, four.w - 0.5f};
  float most = 0;
  for (float value : values) most = fmaxf(most, fabsf(value));
  for (int lanes = 8; lanes > 0; lanes /= 2) most = fmaxf(most, __shfl_xor_sync(~0u, most, lanes));
  float scale = most > 0 ? 1 / most : 0;
  unsigned packed = 0;
  for (float value : values) packed = packed << 4 | four_bit_float(value * scale);
  out[i] = packed;
}

__global__ void requantise(int n, const int *sums, int multiplier, bool rectifies, int *out) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    int value = (sums[i] - 6000) * multiplier;
    value = (value + (value >= 0 ? 128 : -128)) / 256;
    if (rectifies && value < 0) value = 0;
    out[i] = value > 127 ? 127 : value < -128 ? -128 : value;
  }
}

__global__ void parse_fields(int rows, int length, const char *text, int *sums) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  int sum = 0, value = 0, sign = 1;
  for (int at = 0; at < length; at++) {
    char c = text[at * rows + row];
    switch (c) {
      case ',':
        sum += sign * value;
        value = 0;
        sign = 1;
        break;
      case '-':
        sign = -sign;
        break;
      case ' ':
        break;
      default:
        if (c < '0' || c > '9') return;
        if (value < 100000) value = 10 * value + c - '0';
    }
  }
  sums[row] = sum;
}

__global__ void edit_distance(int rows, int length, const char *text, const char *pattern, int *distances) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  int costs[9];
  for (int k = 0; k <= 8; k++) costs[k] = k;
  for (int at = 0; at < length; at++) {
    char c = text[at * rows + row];
    int diagonal = costs[0]++;
    for (int k = 1; k <= 8; k++) {
      int best = c == pattern[k] ? diagonal : diagonal + 1;
      if (costs[k] + 1 < best) best = costs[k] + 1;
      if (costs[k - 1] + 1 < best) best = costs[k - 1] + 1;
      diagonal = costs[k];
      costs[k] = best;
    }
  }
  distances[row] = costs[8];
}

// LCOV_EXCL_START
int main() {
  const int n = 1 << 24, side = 4096, rows = 2500000, lines = 2000000;
  const dim3 patch(16, 16), patches(side / 16, side / 16);
  float *x = device_array<float>(4 * n), *y = device_array<float>(n);
  int *numbers = device_array<int>(4 * n), *sums = device_array<int>(4 * n, 12000),
      *levels = device_array<int>(rows, 8);
  int *padded = generate<int>(
      12 * rows, EACH_ELEMENT { return chance(i) < 0.3f ? -1 : int(i % rows + scramble(i) % 32); });
  int *starts = generate<int>(
      rows + 2, EACH_ELEMENT { return 12 * i + scramble(i) % 8; });
  int *indices = generate<int>(
      12 * rows + 32, EACH_ELEMENT { return 4 * i + scramble(i) % 4; });
  int *neighbours = generate<int>(
      12 * rows + 32, EACH_ELEMENT { return (i / 12 + scramble(i) % 512) % rows; });
  unsigned *noise = generate<unsigned>(
      n, EACH_ELEMENT { return scramble(i) | scramble(~i); });
  char *text = generate<char>(
      4 * n, EACH_ELEMENT { return "0123456789,,,- 7"[scramble(i) % 16]; });
  float2 *pairs = reinterpret_cast<float2 *>(x);
  float4 *quads = reinterpret_cast<float4 *>(x);
  const unsigned row_blocks = blocks_for(rows), line_blocks = blocks_for(lines, 128);
  measure("ell_product", 2, y, rows, [&] { ell_product<<<row_blocks, 256>>>(rows, 12, padded, x, x, y); });
  measure("sparse_overlap", 2, numbers, rows,
          [&] { sparse_overlap<<<row_blocks, 256>>>(rows, starts, indices, numbers); });
  measure("bloom_query", 2, numbers, n,
          [&] { bloom_query<<<n / 256, 256>>>(n, noise, noise, 4095, numbers); });
  measure("walk_forest", 2, y, rows, [&] { walk_forest<<<row_blocks, 256>>>(rows, 16, pairs, quads, y); });
  measure("nearest_two", 2, numbers, rows, [&] {
    nearest_two<<<row_blocks, 256, 128 * sizeof(float2)>>>(rows, 128, pairs, pairs + n, numbers);
  });
  measure("search_upwards", 2, numbers, rows,
          [&] { search_upwards<<<row_blocks, 256>>>(rows, 2, starts, neighbours, levels, numbers); });
  measure("march_volume", 2, y, n / 4, [&] { march_volume<<<dim3(128, 128), patch>>>(2048, x, y); });
  measure("pair_energy", 2, y, lines, [&] { pair_energy<<<line_blocks, 128>>>(lines, quads, y); });
  measure("thin_edges", 2, numbers, n, [&] { thin_edges<<<patches, patch>>>(side, x, x + n, numbers); });
  measure("game_of_life", 2, numbers, n, [&] { game_of_life<<<patches, patch>>>(side, text, numbers); });
  measure("quantise_4_bits", 2, numbers, n, [&] { quantise_4_bits<<<n / 256, 256>>>(n, quads, numbers); });
  measure("requantise", 2, numbers, 4 * n, [&] { requantise<<<4096, 256>>>(4 * n, sums, 7, true, numbers); });
  measure("parse_fields", 2, numbers, lines,
          [&] { parse_fields<<<line_blocks, 128>>>(lines, 32, text, numbers); });
  measure("edit_distance", 2, numbers, lines,
          [&] { edit_distance<<<line_blocks, 128>>>(lines, 24, text, text, numbers); });
}
// LCOV_EXCL_STOP
