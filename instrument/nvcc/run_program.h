/* `nvcc -run` in two halves: a build, and the run of what it made. */
#pragma once

#include "instrument/base/environment.h"

/* A copy that only builds, for a -run that cannot be taken out, such as one in an options file. It changes
 * `environment`, and ours alike. */
struct command_line run_program_prevent(char *const *nvcc, struct environment *environment);

/* `nvcc` and `environment` are as the user gave them, and `steps` is the dry run. Returns a wait status. */
int run_program(char *nvcc, char *const *environment, const char *steps);
