#include <stdio.h>

#include "filter.h"

static int try_range(int low, int high) {
  unsigned char bits;
  if (filter_set_range(low, high) || filter_run(10) || filter_take_coverage(&bits)) {
    fputs("CUDA failed\n", stderr);
    return 1;
  }
  printf("%d to %d:", low, high);
  for (int probe = 0; probe < PROBE_COUNT; probe++)
    if (bits >> probe & 1) printf(" %d", probe);
  printf("\n");
  return 0;
}

int main(void) {
  filter_require_gpu();
  return try_range(5, 20) || try_range(0, 4);
}
