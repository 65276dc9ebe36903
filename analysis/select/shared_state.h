/* Tests that share a process. What one leaves behind, like the value of `static int t = build();`, a later
 * one uses without running the code that made it. */
#pragma once

#include "analysis/select/edit_impact.h"
#include "analysis/select/select.h"
#include "analysis/uses/plain_sources.h"

/* An edit, and the items that stand for it. */
struct change {
  const struct covered_file *file;
  struct line_edit edit; /* owns its text */
  struct impact impact;
};

typedef LIST(struct change) change_list;

/* `is_affected` says for each test whether it ran one of the `changes`. This chooses those that may use what
 * it left.
 */
void shared_state_choose(const struct coverage *coverage, const struct activity *activity,
                         const struct plain_sources *plain, const change_list *changes,
                         const bool *is_affected, struct selection *selection);
