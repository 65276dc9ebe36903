/* Compilers give up on a constant after so many steps, and then initialise a global when the program starts.
 * Probes take steps too, so the limits must grow with them. */
#pragma once

#include "instrument/base/command_line.h"

/* `steps` is nvcc's dry run. The new words are also added to `owned`, for the caller to free. */
void constexpr_limits_raise(struct command_line *nvcc, const char *steps, struct command_line *owned);

/* The same for a command of GCC or Clang. */
void constexpr_limits_raise_for_host(struct command_line *command, bool is_clang, struct command_line *owned);
