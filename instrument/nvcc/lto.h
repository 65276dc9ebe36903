/* Turns link-time optimisation of device code off. It keeps code in a form that lowering never sees. */
#pragma once

#include "instrument/base/command_line.h"

/* Changes the command, copies of its options files, and NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS. The new
 * words live in `owned`, and the caller frees them. */
void lto_turn_off(struct command_line *nvcc, bool is_relocatable, struct command_line *owned);

/* The same for a piece of a command. The caller frees it. */
char *lto_remove_from_text(const char *text, bool is_relocatable);
