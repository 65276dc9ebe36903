#include "sign.h"

__host__ __device__ static int sign(int value) {
  if (value < 0) {
    return -1;
  }
  return 1;
}

__global__ void kernel(int value) {
  sign(value);
}

int sign_on_both_sides(int value) {
  kernel<<<1, 1>>>(value);
  cudaDeviceSynchronize();
  if (value < 0) {
    return sign(value - 1);
  }
  return sign(value);
}
