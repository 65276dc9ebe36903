/* Probes can take a loop past the sizes that cicc unrolls. An array that the loop indexes would then leave
 * its registers. */
#pragma once

#include "instrument/base/command_line.h"
#include "instrument/ptx/parse.h"

void loop_limits_raise(struct command_line *cicc);

/* Higher limits let cicc copy more code, and inline PTX that declares a name outside braces must not be. */
bool loop_limits_are_harmless(const struct ptx *ptx);
