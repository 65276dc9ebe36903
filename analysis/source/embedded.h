/* CUDA C++ that a C or C++ file holds in strings, for NVRTC. */
#pragma once

#include "model/coverage.h"

/* How many of the run's functions in a file lie in strings, and how many do not. */
struct embedded_count {
  size_t inside, outside;
};

struct embedded_count embedded_count(const struct covered_file *file);
