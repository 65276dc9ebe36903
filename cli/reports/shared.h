/* What the commands that read a run's coverage share. These functions complain themselves. */
#pragma once

#include <stdio.h>

#include "analysis/diff/diff.h"
#include "analysis/filter.h"
#include "cli/options.h"
#include "store/read/activity.h"

struct scope_options {
  const char *side, *root;
  struct scope scope;
};

#define OPTION_ROOT(where) \
  { "root", "DIR", "where the sources are now", .text = (where) }

// clang-format off
#define OPTIONS_SCOPE(where)                                                                           \
  {"side", "SIDE", "only device or only host", .text = &(where)->side},                                \
  {"include", "GLOB", "only these files; can be repeated", .list = &(where)->scope.includes},          \
  {"exclude", "GLOB", "not these files; can be repeated, and wins", .list = &(where)->scope.excludes}, \
  OPTION_ROOT(&(where)->root)
// clang-format on

/* Completes the scope once the options are parsed. It ends the program if --side is wrong. */
void scope_options_finish(struct scope_options *options);
void scope_options_free(struct scope_options *options);

/* Reads the run and locates its sources. Free the coverage also after a failure. */
bool read_located(struct database *database, int64_t run, const char *root, struct coverage *coverage);

bool read_all_kernels(struct database *database, struct coverage *coverage); /* that narrowing has left */

/* `path` may be "-" for standard input. Free the patch also after a failure. */
bool read_patch(const char *path, struct patch *patch);

/* Reads the run `base_run` into `base`, narrows it, and compares it with `new`, which must outlive both. Free
 * them also after a failure. */
bool read_diff(struct database *database, const struct scope_options *options, int64_t base_run,
               const struct coverage *new, struct coverage *base, struct diff *diff);

/* Says how to build, if the run has no probes. */
void explain_if_empty(const struct coverage *coverage);

/* Narrows to the scope. It is an error if its globs leave nothing. */
bool apply_scope(struct coverage *coverage, const struct scope *scope);

/* Standard output if `path` is NULL or "-". NULL after a failure, and if it is the database or a source. */
FILE *output_open(const char *path, const struct database *database, const struct coverage *coverage);
bool output_close(const char *path, FILE *out);
