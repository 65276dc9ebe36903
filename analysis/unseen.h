/* Code that a run never saw, since none of its programs holds the file. Its sources are located. */
#pragma once

#include "analysis/patch/parse.h"
#include "analysis/scope.h"
#include "analysis/source/project.h"

/* Fills in `unseen_files`. A file with no function has nothing to cover, so it is not among them; but
 * once more than `shown` are found, the rest are not read. */
void unseen_find_files(struct coverage *coverage, const struct scope *scope, size_t shown);

/* For a file that the run does not hold: why the change to it must fail a gate, which the caller frees. NULL
 * if the file is excluded, or no function's body changes. */
char *unseen_judge_change(const struct coverage *coverage, const struct project *project,
                          const struct scope *scope, const struct patch_file *changed);

/* Likewise for a file of which the run holds only kernels that were compiled as it ran: for a Python file's
 * other kernels, and for the host code around strings of CUDA C++. The run's version is the one after the
 * patch. */
char *unseen_judge_rest(const struct covered_file *file, const struct scope *scope,
                        const struct patch_file *changed);
