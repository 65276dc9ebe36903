#include "instrument/nvcc/constexpr_limits.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum compiler { FRONT_END, GCC, CLANG, OTHER };

/* A probe is a few calls deep, and takes over ten times the steps of the smallest statement. */
static const struct limit {
  enum compiler compiler;
  const char *option;
  long long usual, factor, more;
} limits[] = {
    {FRONT_END, "--max_cost_constexpr_call", 2000000, 16, 0},
    {FRONT_END, "--max_depth_constexpr_call", 512, 1, 8},
    {GCC, "-fconstexpr-ops-limit", 1 << 25, 16, 0},
    {GCC, "-fconstexpr-depth", 512, 1, 8},
    {CLANG, "-fconstexpr-steps", 1 << 20, 16, 0},
    {CLANG, "-fconstexpr-depth", 512, 1, 8},
};

static enum compiler host_compiler(const char *steps) {
  if (strstr(steps, " --icc") || strstr(steps, " --pgc++")) return OTHER;
  if (strstr(steps, " --clang ")) return CLANG;
  return strstr(steps, " -x c ") ? OTHER : GCC; /* it warns of these options in a C file */
}

void constexpr_limits_raise(struct command_line *nvcc, const char *steps, struct command_line *owned) {
  enum compiler host = host_compiler(steps);
  for (const struct limit *limit = limits; limit < limits + LENGTH(limits); limit++) {
    if (limit->compiler != FRONT_END && limit->compiler != host) continue;
    long long value = limit->usual;
    for (const char *at = steps; (at = strstr(at, limit->option)); at++)
      value = strtoll(at + strlen(limit->option) + 1, NULL, 10);
    if (value <= 0 || value > INT_MAX) continue;
    value = value * limit->factor + limit->more;
    char *word = must_printf("%s=%s=%lld", limit->compiler == FRONT_END ? "-Xcudafe" : "-Xcompiler",
                             limit->option, value < INT_MAX ? value : INT_MAX);
    command_add(owned, word);
    command_add(nvcc, word);
  }
}
