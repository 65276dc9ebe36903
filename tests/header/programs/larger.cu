#define CUCOV_PROBES 10000
#include "scenarios.h"

CUCOV_NAME_DEVICE(9998, "never set in the larger file");

__global__ void larger() {
  inline_probe();
  CUCOV_HIT(4096);
  CUCOV_HIT(9999);
}

void launch_larger() {
  larger<<<1, 1>>>();
}
