// Prints what a launch takes, in microseconds, back to back in one stream. With "once" it only starts,
// launches once and exits. With "many" it launches 300,000 kernels from 8 threads and 2 graphs.
#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

__device__ unsigned char own_array[7];
__managed__ unsigned char managed_array[7];

__global__ void spin(long long cycles) {
  for (long long start = clock64(); clock64() - start < cycles;) {
  }
#ifdef HAND
  CUCOV_HIT(1);
#endif
  own_array[0] = 1;
}

template <typename Launch>
static void measure(const char *name, int launches, Launch launch) {
  std::vector<double> rounds;
  for (int round = 0; round < 7; round++) {
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < launches; i++) launch();
    if (cudaDeviceSynchronize()) std::exit(1);
    rounds.push_back(
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(rounds.begin(), rounds.end());
  std::printf("%s: %.2f\n", name, rounds[rounds.size() / 2] / launches);
}

template <typename Launch>
static cudaGraphExec_t capture(cudaStream_t stream, int nodes, Launch launch) {
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
  for (int i = 0; i < nodes; i++) launch();
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiateWithFlags(&executable, graph, 0);
  return executable;
}

static void launch_many(bool as_graph) {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  auto empty = [&] { spin<<<1, 32, 0, stream>>>(0); };
  cudaGraphExec_t executable = as_graph ? capture(stream, 10, empty) : nullptr;
  for (int i = 0; i < (as_graph ? 3000 : 30000); i++)
    as_graph ? void(cudaGraphLaunch(executable, stream)) : empty();
  if (cudaStreamSynchronize(stream)) std::exit(1);
}

// Only the call is timed, each time with a new name and just after a launch.
template <typename Launch>
static void measure_naming(Launch launch) {
  const char *collector = std::getenv("CUDA_INJECTION64_PATH");
  void *found = collector ? dlsym(dlopen(collector, RTLD_NOW), "cucov_set_test") : nullptr;
  std::chrono::duration<double, std::micro> total{};
  const int tests = 2000;
  for (int i = 0; found && i < tests; i++) {
    std::string name = "test " + std::to_string(i);
    launch();
    auto start = std::chrono::steady_clock::now();
    reinterpret_cast<void (*)(const char *)>(found)(name.c_str());
    total += std::chrono::steady_clock::now() - start;
  }
  std::printf("naming a test: %.2f\n", total.count() / tests);
}

int main(int argc, char **argv) {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  spin<<<1, 32, 0, stream>>>(0);
  if (cudaError_t error = cudaDeviceSynchronize()) return error;
  std::vector<std::thread> threads;
  for (int i = 0; argc > 1 && argv[1] == std::string("many") && i < 10; i++)
    threads.emplace_back(launch_many, i < 2);
  for (std::thread &thread : threads) thread.join();
  if (argc > 1) return 0;

  int kilohertz;
  cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, 0);
  auto ten_microseconds = [&] { spin<<<1, 32, 0, stream>>>(kilohertz / 100); };
  measure("10 us kernel", 2000, ten_microseconds);
  auto empty = [&] { spin<<<1, 32, 0, stream>>>(0); };
  measure("empty kernel", 2000, empty);
  measure("empty, with a wait", 2000, [&] { empty(), cudaStreamSynchronize(stream); });

  cudaGraphExec_t executable = capture(stream, 20, ten_microseconds);
  measure("graph of 20 x 10 us", 50, [&] { cudaGraphLaunch(executable, stream); });
  measure_naming(empty);
}
