// Times workloads, and prints for each its name, its median time in microseconds, and a checksum of its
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

// Seeded numbers in [0, range).
template <class T>
T *device_array(size_t count, double range = 1) {
  std::vector<T> values(count);
  unsigned state = 12345;
  for (T &value : values)
    value = static_cast<T>((state = state * 1664525 + 1013904223) / 4294967296.0 * range);
  T *array = nullptr;
  check(cudaMalloc(&array, count * sizeof(T)));
  check(cudaMemcpy(array, values.data(), count * sizeof(T), cudaMemcpyHostToDevice));
  return array;
}

template <class T>
double checksum(const T *array, size_t count) {
  std::vector<T> values(std::min<size_t>(count, 1 << 16));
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
  std::sort(times.begin(), times.end());
  printf("result %s %.3f %.9g\n", name, 1000.0 * times[times.size() / 2] / batch, sum);
}
