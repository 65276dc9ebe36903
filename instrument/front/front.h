/* What comes first for every compiler: settings, caches, scripts in a compiler's place, and the receipt. */
#pragma once

#include <stdbool.h>

/* Whether cucov was started for a compiler, and not for a command. */
bool front_is_wanted(int argc, char **argv);
int front_main(int argc, char **argv);
