// A program that includes this runs the scenario that its first argument names.
#pragma once

#include <cucov.h>
#include <cuda.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

#define CHECK(...)                                                                     \
  do {                                                                                 \
    if (int failure_ = static_cast<int>(__VA_ARGS__)) {                                \
      std::fprintf(stderr, "line %d: %s gave %d\n", __LINE__, #__VA_ARGS__, failure_); \
      _exit(1);                                                                        \
    }                                                                                  \
  } while (0)

static std::map<std::string, void (*)()> scenarios;
static char **arguments;

#define SCENARIO(name)                                      \
  static void name();                                       \
  static const bool has_##name = (scenarios[#name] = name); \
  static void name()

static inline cudaStream_t new_stream() {
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

static inline volatile int *new_flags() {
  int *flags;
  CHECK(cudaHostAlloc(&flags, 16 * sizeof *flags, cudaHostAllocMapped));
  for (int i = 0; i < 16; i++) flags[i] = 0;
  return flags;
}

template <typename Body>
static cudaGraph_t capture(cudaStream_t stream, Body body) {
  cudaGraph_t graph;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  body();
  CHECK(cudaStreamEndCapture(stream, &graph));
  return graph;
}

static inline cudaGraphExec_t instantiate(cudaGraph_t graph) {
  cudaGraphExec_t executable;
  CHECK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  return executable;
}

template <typename Body>
static void in_threads(int count, Body body) {
  std::vector<std::thread> threads;
  for (int i = 0; i < count; i++) threads.emplace_back(body, i);
  for (auto &thread : threads) thread.join();
}

static inline void finish() {
  CHECK(cudaGetLastError());
  CHECK(cudaDeviceSynchronize());
}

[[noreturn]] static inline void await_kill() {
  std::puts("ready");
  std::fflush(stdout);
  sleep(60);
  _exit(1);
}

int main(int, char **argv) {
  arguments = argv + 2;
  scenarios.at(argv[1])();
}
