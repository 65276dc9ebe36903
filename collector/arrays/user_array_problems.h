/* What to say, and which tests to mark inexact, when a program's own array was not watched exactly. */
#pragma once

#include "collector/base/driver.h"
#include "collector/base/test_names.h"

/* `findings` has the bits of `enum own_finding`. */
void own_problems_note_findings(uint32_t findings, struct turns turns);

/* Launches of these turns were not followed by a look at the array. */
void own_problems_note_unseen(struct turns turns);

/* Elements may have been set that no one will see, so those that were not seen are unmeasured. */
void own_problems_note_loss(struct turns turns);

void own_problems_note_failure(CUresult result);
void own_problems_note_too_many(const char *name);
