/* Our stand-ins for three of nvcc's stages. Each gets the real stage's command, and returns an exit status.
 * If one fails, the wrapper builds again with fewer probes. */
#pragma once

#include "instrument/command_line.h"

int stage_host(const struct command_line *cudafe);
int stage_device(const struct command_line *cicc);
int stage_assemble(const struct command_line *ptxas);

/* Makes the folder of stand-ins, and has nvcc's environment lead to it. */
bool stages_install(void);

/* For -arch=native nvcc puts its own folder first on PATH, so it has to be run from ours. Returns its path
 * there, which the caller frees, or NULL if `nvcc` is a script. */
char *stages_take_in_nvcc(const char *nvcc);

/* Whether nvcc ran those that it should have. */
bool stages_ran(void);
