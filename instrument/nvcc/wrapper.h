/* `cucov nvcc`: runs the real nvcc with our own stages between its steps. */
#pragma once

#include <stdbool.h>

/* True if the word after "cucov" is a build flag or a compiler, rather than a command. */
bool wrapper_is_wanted(const char *word);
int wrapper_main(int argc, char **argv);
