// CUB's algorithms, with CUB itself instrumented.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include "timing.h"

int main() {
  const int n = 1 << 26;
  unsigned *in = device_array<unsigned>(n, 4e9), *out = device_array<unsigned>(n);
  size_t bytes = size_t{6} * n;
  void *scratch = nullptr;
  check(cudaMalloc(&scratch, bytes));
  measure("cub_sort", 1, out, n, [&] { check(cub::DeviceRadixSort::SortKeys(scratch, bytes, in, out, n)); });
  measure("cub_scan", 4, out, n, [&] { check(cub::DeviceScan::InclusiveSum(scratch, bytes, in, out, n)); });
  measure("cub_reduce", 4, out, 1, [&] { check(cub::DeviceReduce::Sum(scratch, bytes, in, out, n)); });
}
