#include <cstring>

#include "gemm.cuh"
#include "vendor.cuh"

void launch_other(int *p);

static __global__ void twin(int *p) { p[4] = 4; }
namespace {
__global__ void in_graph(int *p) { p[5] = 5; }
}
extern "C" __global__ void never(int *p) { p[6] = 6; }
__global__ void empty() {}
__global__ void faults(int *p) { *p = 1; }
#ifdef __CUDACC_RDC__
__global__ void child(int *p) { p[7] = 7; }
__global__ void parent(int *p) { child<<<1, 1>>>(p); }
#endif
template __global__ void gemm<double, 8>(double *, int);

int main(int, char **argv) {
  int *p;
  float *f;
  cudaMalloc(&p, 64);
  cudaMalloc(&f, 64);
  cudaMemset(f, 0, 64);
  cudaMemset(p, 1, 64);
  if (!strcmp(argv[1], "large")) {
    for (int i = 0; i < 3; i++) gemm<int, 8><<<1, 1>>>(p, 9);
    return cudaDeviceSynchronize();
  }
  if (!strcmp(argv[1], "fault")) {
    faults<<<1, 1>>>(nullptr);
    return !cudaDeviceSynchronize();
  }
  gemm<float, 4><<<1, 1>>>(f, 1);
  fill<<<1, 1>>>(p);
  launch_other(p);
  empty<<<1, 1>>>();
  apply<<<1, 1>>>([=] __device__() { p[8] = 8; });
#ifdef __CUDACC_RDC__
  parent<<<1, 1>>>(p);
#endif
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  in_graph<<<1, 1, 0, stream>>>(p);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&ready, graph);
  for (int i = 0; i < 2; i++) cudaGraphLaunch(ready, stream);
  if (argv[1][0] == '?') twin<<<1, 1>>>(p);
  return cudaDeviceSynchronize();
}
