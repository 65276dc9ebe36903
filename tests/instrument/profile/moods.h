// Launches kernels on inputs that a profile has and has not seen, and prints their results.
#pragma once
#include <cuda.h>

#include <cstdio>
#include <string>
#include <vector>

enum { BLOCKS = 20000, THREADS = 128 };
enum : unsigned { BUSY = 1, ODD = 2, FATAL = 4, KIND = 8 };

using Kernel = void (*)(const unsigned *moods, unsigned *sum);

__device__ __forceinline__ void multiply_ones(const unsigned short *ones, float *sums, int rounds) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  unsigned long long matrix = __cvta_generic_to_shared(ones) >> 4 | 8ULL << 16 | 16ULL << 32;
  for (int round = 0; round < rounds; round++)
    asm volatile(
        "wgmma.fence.sync.aligned;\n"
        "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %4, 1, 1, 1, 0, 0;\n"
        "wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "l"(matrix)
        : "memory");
#else
  __syncthreads();
  sums[0] = sums[3] = rounds * (ones[threadIdx.x ^ 1] == 0x3C00) * 16;
#endif
}

// All blocks have the first mood, but for one in the middle and the last.
struct Input {
  unsigned most, middle, last;
};
const Input usual = {BUSY, BUSY, BUSY | KIND};
const Input inputs[] = {usual,         {0, 0, 0},         {BUSY, BUSY | ODD, 2 * KIND}, {0, BUSY, ODD}, usual,
                        {ODD, ODD, 0}, {BUSY, BUSY, BUSY}};

inline std::string name_of(Kernel kernel) {
  const char *name = "";
  cudaFuncGetName(&name, (const void *)kernel);
  return name;
}

struct Lane {
  cudaStream_t stream;
  unsigned *moods, *sum;

  Lane() {
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaMalloc(&moods, (BLOCKS + 1) * sizeof *moods);
    sum = moods + BLOCKS;
  }

  void load(Input input) {
    std::vector<unsigned> all(BLOCKS, input.most);
    all[BLOCKS / 2] = input.middle;
    all.back() = input.last;
    all.push_back(0);
    cudaMemcpyAsync(moods, all.data(), all.size() * sizeof *moods, cudaMemcpyHostToDevice, stream);
    cudaStreamSynchronize(stream);
  }

  void launch(Kernel kernel) {
    void *arguments[] = {&moods, &sum};
    const size_t shared = THREADS * sizeof *sum;
    int processors = 0, each = 0;
    cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0);
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, THREADS, shared);
    if (name_of(kernel) == "cooperative")
      cudaLaunchCooperativeKernel((void *)kernel, processors * each, THREADS, arguments, shared, stream);
    else
      cudaLaunchKernel((void *)kernel, BLOCKS, THREADS, arguments, shared, stream);
  }

  void print(Kernel kernel) {
    unsigned result = 0;
    cudaMemcpyAsync(&result, sum, sizeof result, cudaMemcpyDeviceToHost, stream);
    cudaStreamSynchronize(stream);
    printf("%s %u %s\n", name_of(kernel).c_str(), result, cudaGetErrorName(cudaGetLastError()));
  }
};

inline bool has_opened_its_gate(Kernel kernel) {
  cudaFunction_t function;
  CUmodule module;
  CUdeviceptr gate;
  unsigned long long value = 0;
  return !cudaGetFuncBySymbol(&function, (const void *)kernel) && !cuFuncGetModule(&module, function) &&
         !cuModuleGetGlobal(&gate, nullptr, module, ("cucov_gate_" + name_of(kernel)).c_str()) &&
         !cuMemcpyDtoH(&value, gate, sizeof value) && value;
}

// One after the other, as replays of a graph, and side by side.
inline void try_all_inputs(Kernel kernel, std::vector<Lane> &lanes) {
  Lane &lane = lanes[0];
  for (Input input : inputs) lane.load(input), lane.launch(kernel), lane.print(kernel);
  cudaGraph_t graph;
  cudaGraphExec_t replay;
  cudaStreamBeginCapture(lane.stream, cudaStreamCaptureModeRelaxed);
  lane.launch(kernel);
  cudaStreamEndCapture(lane.stream, &graph);
  cudaGraphInstantiateWithFlags(&replay, graph, 0);
  for (Input input : inputs) lane.load(input), cudaGraphLaunch(replay, lane.stream), lane.print(kernel);
  for (size_t i = 0; i < lanes.size(); i++) lanes[i].load(inputs[i]);
  for (Lane &each : lanes) each.launch(kernel);
  for (Lane &each : lanes) each.print(kernel);
}

inline int play(std::vector<Kernel> kernels, std::string way) {
  std::vector<Lane> lanes(sizeof inputs / sizeof *inputs);
  for (Kernel kernel : kernels) {
    if (way == "usual") lanes[0].load(usual), lanes[0].launch(kernel), lanes[0].print(kernel);
    if (way == "fatal" && name_of(kernel) == "calls")
      lanes[0].load({BUSY, BUSY, BUSY | FATAL | KIND}), lanes[0].launch(kernel), lanes[0].print(kernel);
    if (way.empty()) try_all_inputs(kernel, lanes);
    if (has_opened_its_gate(kernel)) fprintf(stderr, "opened %s\n", name_of(kernel).c_str());
  }
  return 0;
}
