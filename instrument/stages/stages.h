/* Our stand-ins for three of nvcc's stages. Each gets the real stage's command, and returns an exit status.
 * If one fails, the wrapper builds again with fewer probes. */
#pragma once

#include "common/buffer.h"
#include "instrument/base/command_line.h"
#include "instrument/base/dry_run.h"

int stage_cudafe(const struct command_line *cudafe);
int stage_cicc(const struct command_line *cicc);
int stage_ptxas(const struct command_line *ptxas);

/* Has ptxas assemble `substitute` for `arch`, when it is asked for the file at `path` with that text. */
bool stage_ptxas_substitute(const char *path, const struct buffer *text, const char *arch,
                            const struct buffer *substitute);

/* Makes the folder of stand-ins, and has nvcc's environment lead to it. */
bool stages_install(void);

/* Whether nvcc ran those that it should have. */
bool stages_ran(const struct dry_run *run);

/* True if nvcc started this program in the place of one of its stages. */
bool stage_is_wanted(const char *program);
int stage_main(char **argv);
