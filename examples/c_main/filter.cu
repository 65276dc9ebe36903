#include <cucov.h>

#include "check.h"
#include "filter.h"

CUCOV_NAME_DEVICE(PROBE_BELOW, "below the range");
CUCOV_NAME_DEVICE(PROBE_INSIDE, "inside the range");
CUCOV_NAME_DEVICE(PROBE_ABOVE, "above the range");
CUCOV_NAME_DEVICE(PROBE_EMPTY_RANGE, "empty range");

__constant__ int range[2];

__global__ void filter() {
  int value = threadIdx.x;
  if (range[0] > range[1])
    CUCOV_HIT(PROBE_EMPTY_RANGE);
  else if (value < range[0])
    CUCOV_HIT(PROBE_BELOW);
  else if (value > range[1])
    CUCOV_HIT(PROBE_ABOVE);
  else
    CUCOV_HIT(PROBE_INSIDE);
}

void filter_require_gpu() {
  require_gpu();
}

int filter_set_range(int low, int high) {
  const int bounds[] = {low, high};
  return cudaMemcpyToSymbol(range, bounds, sizeof bounds);
}

int filter_run(int count) {
  filter<<<1, count>>>();
  return cudaGetLastError();
}

int filter_take_coverage(unsigned char *bits) {
  int status = cucov_read(CUCOV_DEVICE, bits, 1);
  return status ? status : cucov_reset();
}
