// For "cucov nvcc": a kernel that ends, faults or hangs half-way.
#include <unistd.h>

#include <cstdio>

extern "C" __global__ void half_way(volatile int *flag, int hangs) {
  if (hangs) {
    while (!*flag) {
    }
  }
  if (*flag != 1) {
    *flag = 2;
  }
}

int main(int, char **argv) {
  int *flag;
  cudaMalloc(&flag, sizeof *flag);
  cudaMemset(flag, 0, sizeof *flag);
  bool hangs = argv[1][0] == 'h';
  half_way<<<1, 1>>>(hangs ? flag : nullptr, hangs);
  if (hangs) {
    half_way<<<1, 1>>>(flag, false);
    std::puts("ready");
    std::fflush(stdout);
  }
  return cudaDeviceSynchronize() != cudaErrorIllegalAddress;
}
