/* The project's source files, whether or not a run holds them. The run's own are located. */
#pragma once

#include "model/coverage.h"

struct project_file {
  const char *path; /* as the run would have it */
  const char *location;
};

struct project {
  word_list roots; /* where those of the run's files are now */
  LIST(struct project_file) unheld;
  LIST(struct project_file) all;
  allocations owned;
};

/* Finds only the roots. */
struct project project_locate(const struct coverage *coverage);

/* Adds the sources that the run lacks, sorted: those below a root that git does not ignore or, if the run has
 * no root, those beside its files. */
void project_find_unheld(struct project *project, const struct coverage *coverage);

/* Adds every source but those of dependencies: also the run's own, and generated and excluded ones. */
void project_find_all(struct project *project, const struct coverage *coverage);
void project_free(struct project *project);

/* Appends the paths below a root that git does not ignore, or all if it does not know it, each with its NUL.
 */
void project_list_files(const char *root, struct buffer *paths);

/* Appends the paths below each root that git tracks, each with its NUL. */
void project_list_tracked(const struct project *project, struct buffer *paths);

/* Where the file of this stored path is now, or NULL. The caller frees it. */
char *project_place(const struct project *project, const char *path);

/* Whether its name is that of C, C++ or CUDA. */
bool project_is_source(const char *path);

bool project_is_python(const char *path);

/* Whether its name is that of a file that is compiled, and not of a header. */
bool project_is_unit(const char *path);

/* Whether it is C, C++, CUDA or Python, and of no dependency, and no unit of the run was built to exclude it.
 */
bool project_wants(const struct coverage *coverage, const struct project_file *file);
