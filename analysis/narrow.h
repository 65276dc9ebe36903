/* Narrows a coverage in place. What is left out becomes absent, so indexes into its items stay good. */
#pragma once

#include "analysis/patch.h"
#include "store/read_activity.h"

struct scope {
  int side;                                      /* or SIDE_EITHER */
  const char *const *includes, *const *excludes; /* globs in which `*` crosses `/`; excludes win */
  size_t include_count, exclude_count;
};

void narrow_to_scope(struct coverage *coverage, const struct scope *scope);

/* What none of the activity's tests covered becomes missed, and each inexact test a problem. */
void narrow_to_tests(struct coverage *coverage, const struct activity *activity);

/* Keeps what lies on the lines that the patch adds, and the statements that go on there. It is an error if
 * the run was not built with the patch applied. A CUDA file that the run lacks becomes a problem, which fails
 * gates unless it is a header: those often hold only declarations. */
bool narrow_to_patch(struct coverage *coverage, const struct scope *scope, const struct patch *patch,
                     struct error *error);
