/* `cucov nvcc`: runs the real nvcc with our own stages between its steps. */
#pragma once

#include <stdbool.h>

/* True if the words after "cucov" are build flags and a compiler, rather than a command. */
bool wrapper_is_wanted(int argc, char **argv);
int wrapper_main(int argc, char **argv);

/* True if nvcc started this program in the place of one of its stages. */
bool stage_is_wanted(const char *program);
int stage_main(int argc, char **argv);
