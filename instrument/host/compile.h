/* Compiles one source with as many probes as the compiler will take. Warnings and errors are those of the
 * plain source: a preprocessed text draws some that macros and comments suppress, and probes draw and hide
 * others.
 */
#pragma once

#include "instrument/host/job.h"

/* Shows the compiler's messages and ours, and returns a wait status. With a `refusal`, all is unmeasured for
 * that cause. */
int compile_with_probes(struct job *job, const char *refusal);
