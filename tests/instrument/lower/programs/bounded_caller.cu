// Its bounds leave 32 registers, also for the function that it calls in another unit.
#include <cstdio>

__device__ unsigned callee(const unsigned *in, int rounds);
__device__ unsigned input[2048], total;

__global__ void __launch_bounds__(1024, 2) caller(int rounds) {
  atomicAdd(&total, callee(input, rounds));
}

int main() {
  unsigned result = 0;
  caller<<<4, 1024>>>(3);
  int error = cudaGetLastError() | cudaMemcpyFromSymbol(&result, total, sizeof result);
  printf("errors %d result %u\n", error, result);
}
