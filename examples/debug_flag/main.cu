#include <cstring>

#include "check.h"
#include "scale.h"

__device__ bool debugging;

int main(int argc, char **argv) {
  bool debug = argc > 1 && std::strcmp(argv[1], "--debug") == 0;
  require_gpu();
  check(cudaMemcpyToSymbol(debugging, &debug, sizeof debug));
  scale<<<1, 1>>>(21);
  check(cudaDeviceSynchronize());
}
