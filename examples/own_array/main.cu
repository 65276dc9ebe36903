#include "bits.h"
#include "check.h"

ON_DEVICE unsigned char deviceArray[7];
unsigned char hostArray[7];

__global__ void classify(int value) {
  note_parity(value);
  note_sign(value);
}

static void print(const char *side, const unsigned char *bits) {
  std::printf("%s:", side);
  for (int bit = 0; bit < 56; bit++)
    if (bits[bit / 8] >> bit % 8 & 1) std::printf(" %d", bit);
  std::puts("");
}

int main() {
  note_parity(0);
  note_sign(0);
  print("host", hostArray);

  require_gpu();
  classify<<<1, 1>>>(3);
  classify<<<1, 1>>>(-3);
  check(cudaDeviceSynchronize());
#ifdef MANAGED
  print("device", deviceArray);
#else
  unsigned char copy[sizeof deviceArray];
  check(cudaMemcpyFromSymbol(copy, deviceArray, sizeof copy));
  print("device", copy);
#endif
}
