/* The project's scripts and build files, which may start a test's programs. */
#pragma once

#include "analysis/source/project.h"

/* The path of one that may start a program without the collector's variables, or NULL. The caller frees it.
 */
char *scripts_find_cleared_environment(const struct project *project);

/* Likewise of Python that may compile CUDA C++ as it runs, with any of the project's headers. */
char *scripts_find_compiler(const struct project *project);
