#pragma once

template <class T> __device__ __noinline__ void clip(T *p) {
  if (p[0] > 100)
    p[0] = 100;
}

template <class T, int N> __global__ void gemm(T *p, int n) {
  if (n > N)
    p[1] = 1;
  if (N > 4)
    p[2] = 2;
  clip(p);
}

static __global__ void fill(int *p) {
  p[3] = 3;
}
