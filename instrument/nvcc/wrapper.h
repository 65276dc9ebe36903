/* `cucov nvcc`: runs the real nvcc with our own stages between its steps. */
#pragma once

#include <stdbool.h>

/* True if the word after "cucov" is a compiler, rather than a command. */
bool wrapper_is_wanted(const char *word);

/* `command` starts with the compiler. */
int wrapper_main(char **command);
