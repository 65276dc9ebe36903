#include "gemm.cuh"

static __global__ void twin(int *p) { p[9] = 9; }

void launch_other(int *p) {
  twin<<<1, 1>>>(p);
  fill<<<1, 1>>>(p);
}
