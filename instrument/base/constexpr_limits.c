#include "instrument/base/constexpr_limits.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/scoped.h"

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

/* `given` holds the options so far. */
static void raise_limits(enum compiler compiler, const char *given, const char *prefix,
                         struct command_line *command, struct command_line *owned) {
  for (const struct limit *limit = limits; limit < limits + LENGTH(limits); limit++) {
    if (limit->compiler != compiler) continue;
    long long value = limit->usual;
    for (const char *at = given; (at = strstr(at, limit->option)); at++)
      value = strtoll(at + strlen(limit->option) + 1, NULL, 10);
    if (value <= 0 || value > INT_MAX) continue;
    value = value * limit->factor + limit->more;
    char *word = must_printf("%s%s=%lld", prefix, limit->option, value < INT_MAX ? value : INT_MAX);
    command_add(owned, word);
    command_add(command, word);
  }
}

void constexpr_limits_raise(struct command_line *nvcc, const char *steps, struct command_line *owned) {
  raise_limits(FRONT_END, steps, "-Xcudafe=", nvcc, owned);
  raise_limits(host_compiler(steps), steps, "-Xcompiler=", nvcc, owned);
}

void constexpr_limits_raise_for_host(struct command_line *command, bool is_clang,
                                     struct command_line *owned) {
  SCOPED(buffer_free) struct buffer given = {0};
  EACH(word, &command->words) buffer_printf(&given, "%s ", *word);
  raise_limits(is_clang ? CLANG : GCC, must_text(&given), "", command, owned);
}
