#include "scenarios.h"

__global__ void same_size() {
  inline_probe();
  CUCOV_HIT(81);
}

void launch_same_size() {
  same_size<<<1, 1>>>();
}
