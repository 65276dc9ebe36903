/* The project's sources that have no probes in a run. What they run of a header leaves no trace. */
#pragma once

#include "analysis/uses/holders.h"

struct plain_sources {
  struct project project;
  LIST(const struct project_file *) units; /* those that a test may run */
  const char **includers; /* for each of the project's files, the path of a unit that includes it, or NULL */
  bool *is_apart;         /* for each of them: only sources that are in no test's program include it */
  bool has_unrecorded_program; /* a source with a main function is in no process that recorded */
};

/* The run's sources are located. */
struct plain_sources plain_sources_find(const struct coverage *coverage, const struct holders *holders);
void plain_sources_free(struct plain_sources *sources);

/* Why a test can have run this file's code without probes, or NULL. The caller frees it. */
char *plain_sources_doubt(const struct plain_sources *sources, const struct coverage *coverage,
                          const struct covered_file *file);

/* Likewise for a file without probes, by its stored path. */
char *plain_sources_doubt_path(const struct plain_sources *sources, const char *path);

/* Whether a source that is in no test's program includes the file, or is the file. */
bool plain_sources_use_apart(const struct plain_sources *sources, const char *path);
