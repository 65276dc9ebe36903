/* `nvcc -run` in two halves: a build, and the run of what it made. */
#pragma once

#include "common/system/subprocess.h"
#include "instrument/base/command_line.h"

/* For a -run that is not the command line's to take out, such as one in an options file. */
void run_program_prevent(struct command_line *nvcc);

/* `nvcc` is the command as the user gave it, and `steps` its dry run. Returns a wait status. */
int run_program(struct subprocess nvcc, const char *steps);
