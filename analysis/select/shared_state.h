/* Tests that share a process. What one leaves behind, like the value of `static int t = build();`, a later
 * one uses without running the code that made it. */
#pragma once

#include "analysis/select/plain_sources.h"
#include "analysis/select/select.h"

typedef LIST(const struct item *) item_list;

/* `is_affected` says for each test whether it ran one of the `changes`. This chooses those that may use what
 * it left.
 */
void shared_state_choose(const struct coverage *coverage, const struct activity *activity,
                         const struct plain_sources *plain, const item_list *changes, const bool *is_affected,
                         struct selection *selection);
