/* The last step of `nvcc -run`, for a program that is built already. */
#pragma once

#include "common/system/subprocess.h"

/* `nvcc` is the command as the user gave it, and `steps` its dry run. Returns a wait status. */
int run_program(struct subprocess nvcc, const char *steps);
