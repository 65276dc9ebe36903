// One function, tested on both sides with different inputs. The report shows what each side left out.
#include <cstdio>

__host__ __device__ int clamp(int value, int low, int high) {
  if (value < low) {
    return low;
  }
  if (value > high) {
    return high;
  }
  return value;
}

__global__ void clamp_all(int *values) {
  values[threadIdx.x] = clamp(values[threadIdx.x], 0, 9);
}

int main() {
  std::printf("host: %d %d\n", clamp(-5, 0, 9), clamp(5, 0, 9));

  int *values;
  if (cudaMallocManaged(&values, 2 * sizeof(int)) != cudaSuccess) {
    std::puts("There is no GPU, so the kernel did not run.");
    return 77;
  }
  values[0] = 5;
  values[1] = 50;
  clamp_all<<<1, 2>>>(values);
  cudaError_t status = cudaDeviceSynchronize();
  std::printf("device: %d %d\n", values[0], values[1]);
  return status != cudaSuccess;
}
