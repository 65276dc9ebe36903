/* For -arch=native nvcc puts its own folder first on PATH, which would hide our stages. */
#pragma once

#include "instrument/base/command_line.h"

/* Runs nvcc from our folder, or, if a script runs it, names the GPUs' architectures instead. Adds new words
 * to `owned`. */
void arch_native_keep_stages(struct command_line *nvcc, struct command_line *owned);
