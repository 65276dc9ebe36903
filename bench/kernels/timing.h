// Times workloads, and prints for each its name, its least time in microseconds, and a checksum of its
// output.
#pragma once
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

inline void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
  exit(1);
}

__host__ __device__ inline unsigned scramble(unsigned value) {
  value = (value ^ value >> 16) * 0x7FEB352Du;
  value = (value ^ value >> 15) * 0x846CA68Bu;
  return value ^ value >> 16;
}

// A number in [0, 1) that depends only on the seed.
__host__ __device__ inline float chance(unsigned seed) {
  return (scramble(seed + 12345) >> 8) / 16777216.0f;
}

template <class T, class Make>
__global__ void fill(T *array, unsigned count, Make make) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) array[i] = make(i);
}

// Element i is make(i). Pass a lambda that is marked EACH_ELEMENT.
#define EACH_ELEMENT [=] __device__(unsigned i)
template <class T, class Make>
T *generate(unsigned count, Make make) {
  T *array = nullptr;
  check(cudaMalloc(&array, count * sizeof(T)));
  fill<<<(count + 255) / 256, 256>>>(array, count, make);
  return array;
}

// Seeded numbers in [0, range). With BENCH_SEED set they are others.
template <class T>
T *device_array(unsigned count, float range = 1) {
  static unsigned arrays;
  const unsigned seed = (++arrays + (getenv("BENCH_SEED") ? 100 : 0)) * 0x9E3779B1u;
  return generate<T>(
      count, EACH_ELEMENT { return static_cast<T>(chance(seed + i) * range); });
}

inline unsigned blocks_for(unsigned threads, unsigned block = 256) {
  return (threads + block - 1) / block;
}

template <class T>
double checksum(const T *array, size_t count) {
  std::vector<T> values(std::min<size_t>(count, 1 << 16));
  array += (count - values.size()) / 2;
  check(cudaMemcpy(values.data(), array, values.size() * sizeof(T), cudaMemcpyDeviceToHost));
  double sum = 0;
  for (T value : values) sum += value;
  return sum;
}

// Each sample is `batch` calls back to back. BENCH_ONCE=1 takes one call, for tools that are very slow.
template <class T, class Work>
void measure(const char *name, int batch, const T *output, size_t count, Work work) {
  const bool once = getenv("BENCH_ONCE");
  work();
  check(cudaDeviceSynchronize());
  const double sum = checksum(output, count);
  cudaEvent_t start, end;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  std::vector<float> times(once ? 1 : 15);
  if (once) batch = 1;
  for (float &time : times) {
    if (!once) work();  // so that the GPU is busy while the batch is queued
    check(cudaEventRecord(start));
    for (int i = 0; i < batch; i++) work();
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
    check(cudaEventElapsedTime(&time, start, end));
  }
  check(cudaGetLastError());
  printf("result %s %.3f %.9g\n", name, 1000.0 * *std::min_element(times.begin(), times.end()) / batch, sum);
}
