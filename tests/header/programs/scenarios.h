#pragma once

#include <cucov.h>

inline __device__ __noinline__ void inline_probe() {
  CUCOV_HIT(80);
}

void launch_same_size();
void launch_larger();
extern "C" void show_from_c(const char *label);
