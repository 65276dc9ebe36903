/* Runs the preprocessor on a job's source, and makes a unit of what it wrote. */
#pragma once

#include "instrument/host/job.h"
#include "instrument/unit/unit.h"

/* The outcome's output is the text, with the definitions of its macros. For the host it also writes the
 * dependency file. Only Clang's CUDA has a device side. */
struct outcome preprocess(struct job *job, enum side side);

/* The number that a macro of the compiler's own stands for in that text, or 0. */
long predefined_number(const struct buffer *text, const char *name);

/* As unit_read, with the options that suit the compiler and the language. */
bool preprocessed_to_unit(const struct job *job, const struct buffer *text, enum side side,
                          struct unit *unit);
