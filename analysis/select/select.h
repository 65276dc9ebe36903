/* Choosing tests. Both choices always hold the inexact ones. */
#pragma once

#include "analysis/patch/parse.h"
#include "model/activity.h"

struct selection {
  bool *chosen;         /* for each of the activity's tests */
  LIST(char *) reasons; /* sentences on why there are more than seem needed */
};

/* The tests that can notice the patch. */
struct selection select_for_patch(const struct coverage *coverage, const struct activity *activity,
                                  const struct patch *patch);

/* Few tests that cover, on each side, all that the tests cover, and launch each of their kernels. */
struct selection select_fewest(const struct coverage *coverage, const struct activity *activity);

void selection_free(struct selection *selection);
