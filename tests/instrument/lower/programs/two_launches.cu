// Each launch takes the arm that its argument names, in the last thread of a wide grid.
#include <initializer_list>

__global__ void choose(int arm, int *out) {
  if (blockIdx.x != gridDim.x - 1 || threadIdx.x != blockDim.x - 1) return;
  if (arm == 0) {
    *out = 10;  // first arm
  } else {
    *out = 20;  // second arm
  }
}

int main() {
  int *out = nullptr;
  cudaMalloc(&out, sizeof *out);
  for (int arm : {0, 1, 0}) choose<<<5000, 200>>>(arm, out);
  return cudaDeviceSynchronize();
}
