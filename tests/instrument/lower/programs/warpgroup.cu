// Multiplies matrices of ones with wgmma, with decisions between the instructions of one sequence.
#include <cstdio>

__device__ __forceinline__ void multiply(float *sums, unsigned long long matrix) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %4, 1, 1, 1, 0, 0;"
               : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
               : "l"(matrix));
}

__global__ void __launch_bounds__(128) product(int rounds, float *out) {
  __shared__ __align__(128) unsigned short ones[2048];
  for (int i = threadIdx.x; i < 2048; i += 128) ones[i] = 0x3C00;
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  unsigned long long matrix = __cvta_generic_to_shared(ones) >> 4 | 8ULL << 16 | 16ULL << 32;
  float sums[4] = {};
  for (int round = 0; round < rounds; round++) {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int k = 0; k < 4; k++) multiply(sums, round > k ? matrix : matrix + 8);
    asm volatile("wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;"
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])::"memory");
  }
  atomicAdd(out, sums[0] + sums[1] + sums[2] + sums[3]);
}

int main() {
  float *out = nullptr, result = 0;
  cudaMalloc(&out, sizeof result);
  cudaMemset(out, 0, sizeof result);
  product<<<1, 128>>>(3, out);
  int error = cudaGetLastError() | cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
  printf("errors %d result %.0f\n", error, result);
}
