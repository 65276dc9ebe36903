// Prints what a launch takes, in microseconds, back to back in one stream. With an argument it only starts,
// launches once and exits.
#include <algorithm>
#include <chrono>
#include <cstdio>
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

int main(int argc, char **) {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  spin<<<1, 32, 0, stream>>>(0);
  if (cudaError_t error = cudaDeviceSynchronize(); error || argc > 1) return error;

  int kilohertz;
  cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, 0);
  auto ten_microseconds = [&] { spin<<<1, 32, 0, stream>>>(kilohertz / 100); };
  measure("10 us kernel", 2000, ten_microseconds);
  auto empty = [&] { spin<<<1, 32, 0, stream>>>(0); };
  measure("empty kernel", 2000, empty);
  measure("empty, with a wait", 2000, [&] { empty(), cudaStreamSynchronize(stream); });

  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  for (int i = 0; i < 20; i++) ten_microseconds();
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiateWithFlags(&executable, graph, 0);
  measure("graph of 20 x 10 us", 50, [&] { cudaGraphLaunch(executable, stream); });
}
