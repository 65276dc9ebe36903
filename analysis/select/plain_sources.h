/* The project's sources that have no probes in a run. What they run of a header leaves no trace. */
#pragma once

#include "analysis/source/project.h"
#include "model/activity.h"

struct plain_sources {
  struct project project;
  LIST(const struct project_file *) units;
  const char **includers; /* for each of the project's files, the path of a unit that includes it, or NULL */
};

/* The run's sources are located. */
struct plain_sources plain_sources_find(const struct coverage *coverage, const struct activity *activity);
void plain_sources_free(struct plain_sources *sources);

/* Why a test can have run this file's code without probes, or NULL. The caller frees it. */
char *plain_sources_doubt(const struct plain_sources *sources, const struct coverage *coverage,
                          const struct covered_file *file);
