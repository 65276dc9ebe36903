// Half of a recursion, of which back.cu has the rest. Each thread starts at a depth of its own.
#include <cstdio>
#include <cstdlib>

extern "C" __device__ double back(const int *next, short salt, double sum, int at);
__managed__ int next[4096];
__managed__ unsigned total;

extern "C" __device__ double there(const int *next, short salt, double sum, int at) {
  if (at < 0) return -1;
  if (at == 0) return sum + salt;
  double below = back(next, salt + 1, sum + at, at);
  if (below > 100) return below / 2;
  return below + 3;
}

extern "C" __global__ void run(int depth) {
  atomicAdd(&total, (unsigned)there(next, 0, 0, max(0, depth - (int)threadIdx.x)));
}

int main(int, char **argv) {
  for (int i = 1; i < 4096; i++) next[i] = i - 1;
  for (int depth : {atoi(argv[1]), 0}) run<<<300, 256>>>(depth);
  if (cudaDeviceSynchronize()) return 1;
  printf("%u\n", total);
}
