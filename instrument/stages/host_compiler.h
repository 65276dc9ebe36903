/* Our stand-in for nvcc's host compiler, through which the .c and .cpp files of a command get probes. */
#pragma once

#include "common/buffer.h"
#include "instrument/base/environment.h"

/* Leads nvcc to it if `steps`, a dry run, compiles such a file. New words are also added to `owned`. */
bool host_stage_install(const char *steps, struct command_line *nvcc, struct environment *environment,
                        struct command_line *owned);

/* For a plain build: has it add notes that give the reason to the host objects of CUDA files, and no more. */
bool host_stage_mark_plain(const char *steps, const char *reason, struct command_line *nvcc,
                           struct environment *environment, struct command_line *owned);

/* Removes nvcc's warning that we named another compiler than an options file or a variable did. */
void host_stage_clean(struct buffer *messages);

bool host_stage_is_wanted(const char *program);
int host_stage_main(char **argv);
