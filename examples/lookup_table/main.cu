#include "check.h"
#include "table.h"

__device__ int device_total;

// Reads past the table's end, and never before its start.
__global__ void add_steps(Table table) {
  atomicAdd(&device_total, step(table, threadIdx.x));
}

int main() {
  const Table table = {{0, 1, 4, 9, 16, 25, 36, 49}};

  // Reads before the table's start, and never past its end.
  int total = 0;
#pragma omp parallel for reduction(+ : total) num_threads(4)
  for (int index = -100; index < 6; index++) {
    total += step(table, index);
  }
  std::printf("host: %d\n", total);

  require_gpu();
  add_steps<<<1, 64>>>(table);
  check(cudaMemcpyFromSymbol(&total, device_total, sizeof total));
  std::printf("device: %d\n", total);
}
