/* Which runs of a Python file's kernels a change can affect. No probe describes the rest of such a file. */
#pragma once

#include "analysis/select/edit_impact.h"
#include "analysis/source/project.h"

/* `other` is the file's text on the patch's other side. `line` gets where the impact was widened. */
struct impact python_impact(const struct coverage *coverage, const struct project *project,
                            const struct covered_file *file, struct span other, uint32_t *line);
