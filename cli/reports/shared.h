/* What the commands that read a run's coverage share. These functions complain themselves. */
#pragma once

#include <stdio.h>

#include "analysis/filter.h"
#include "cli/options.h"

struct scope_options {
  const char *side, *root;
  word_list includes, excludes;
};

#define OPTION_ROOT(where) \
  { "root", "DIR", "where the sources are now", .text = (where) }

// clang-format off
#define OPTIONS_SCOPE(scope)                                                                     \
  {"side", "SIDE", "only device or only host", .text = &(scope)->side},                          \
  {"include", "GLOB", "only these files; can be repeated", .list = &(scope)->includes},          \
  {"exclude", "GLOB", "not these files; can be repeated, and wins", .list = &(scope)->excludes}, \
  OPTION_ROOT(&(scope)->root)
// clang-format on

/* The scope points into the options. It ends the program if --side is wrong. */
struct scope scope_of_options(const struct scope_options *options);
void scope_options_free(struct scope_options *options);

/* Reads the run and locates its sources. Free the coverage also after a failure. */
bool read_located(struct database *database, int64_t run, const char *root, struct coverage *coverage);

/* Says how to build, if the run has no probes. */
void explain_if_empty(const struct coverage *coverage);

/* Narrows to the scope. It is an error if its globs leave nothing. */
bool apply_scope(struct coverage *coverage, const struct scope *scope);

/* True, after saying so, if a gate must not trust the run because a process could not collect. */
bool gate_finds_incomplete(const struct coverage *coverage);

/* Standard output if `path` is NULL or "-". NULL after a failure, and if it is the database or a source. */
FILE *output_open(const char *path, const struct database *database, const struct coverage *coverage);
bool output_close(const char *path, FILE *out);
