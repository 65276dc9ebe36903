/* Which programs are host compilers. */
#pragma once

#include <stdbool.h>

/* gcc, g++, cc, c++, clang and clang++, with any folder, target and version, as in
 * /opt/bin/x86_64-linux-gnu-g++-12. */
bool is_host_compiler(const char *program);
