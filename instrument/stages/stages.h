/* Our stand-ins for three of nvcc's stages. Each gets the real stage's command, and returns an exit status.
 * If one fails, the wrapper builds again with fewer probes. */
#pragma once

#include "common/buffer.h"
#include "instrument/base/command_line.h"
#include "instrument/base/dry_run.h"

int stage_host(const struct command_line *cudafe);
int stage_device(const struct command_line *cicc);
int stage_assemble(const struct command_line *ptxas);

/* Has ptxas assemble `substitute` for `arch`, when it is asked for the file at `path` with that text. */
bool stage_assemble_instead(const char *path, const struct buffer *text, const char *arch,
                            const struct buffer *substitute);

/* Its path, within a stage. */
char *stage_real_ptxas(void);

/* Makes the folder of stand-ins, and has nvcc's environment lead to it. */
bool stages_install(void);

/* Whether nvcc ran those that it should have. */
bool stages_ran(const struct dry_run *run);
