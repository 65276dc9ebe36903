/* Our stand-ins for three of nvcc's stages. Each gets the real stage's command, and returns an exit status.
 * If one fails, the wrapper builds again with fewer probes. */
#pragma once

#include "instrument/command_line.h"
#include "instrument/dry_run.h"

int stage_host(const struct command_line *cudafe);
int stage_device(const struct command_line *cicc);
int stage_assemble(const struct command_line *ptxas);

/* Makes the folder of stand-ins, and has nvcc's environment lead to it. */
bool stages_install(void);

/* Whether nvcc ran those that it should have. */
bool stages_ran(const struct dry_run *run);
