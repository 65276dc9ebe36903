/* Narrows a coverage in place. What is left out becomes absent, so indexes into its items stay good. */
#pragma once

#include "analysis/patch/parse.h"
#include "analysis/scope.h"
#include "model/activity.h"

void filter_by_scope(struct coverage *coverage, const struct scope *scope);

/* What none of the activity's tests covered becomes missed, and each inexact test a problem. */
void filter_by_tests(struct coverage *coverage, const struct activity *activity);

/* Keeps what lies on the lines that the patch adds, and the statements that go on there. It is an error if
 * the run was not built with the patch applied. A change that may be to a file of the run, but cannot be
 * placed there, becomes a problem that fails gates. So does a changed function in a file that the run lacks.
 */
bool filter_by_patch(struct coverage *coverage, const struct scope *scope, const struct patch *patch,
                     struct error *error);
