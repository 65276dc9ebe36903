/* Which programs the change of a file can reach, where no probe describes it. */
#pragma once

#include "analysis/patch/parse.h"
#include "analysis/select/select.h"
#include "analysis/uses/plain_sources.h"

struct file_impact {
  struct selection *selection; /* gets the reasons */
  struct holders holders;      /* has the programs that are reached */
  struct plain_sources plain;
  char *clears_environment; /* why a script may run any program unrecorded, or NULL */
  char *compiles;           /* why Python may compile any source, or NULL */
  struct map explained;     /* one reason of a kind will do for a file */
  bool all;
};

struct file_impact file_impact_start(const struct coverage *coverage, const struct activity *activity,
                                     struct selection *selection);
void file_impact_free(struct file_impact *impact);

/* `line` may be 0. */
void file_impact_all(struct file_impact *impact, const char *path, uint32_t line, const char *reason);

/* Reaches the programs that hold one of the run's files, or all if they are not known. */
void file_impact_holders(struct file_impact *impact, const struct covered_file *file, uint32_t line,
                         const char *reason);

/* Reaches those that have what a build may have made of one of the run's files. */
void file_impact_products(struct file_impact *impact, const struct covered_file *file);

/* Reaches those that can notice a change of comments and layout. */
void file_impact_layout(struct file_impact *impact, struct notes_file file);

/* Does so and gives true if the change is no more than that. `file` is NULL if it has no probes. */
bool file_impact_is_layout(struct file_impact *impact, const struct patch_file *changed,
                           const struct covered_file *file);

/* For a file that has no probes, or that comes, goes or moves. `reason` says which. */
void file_impact_whole(struct file_impact *impact, const struct patch_file *changed, const char *reason);
