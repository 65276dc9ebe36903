/* What to say, and which tests to mark inexact, when a program's own array was not watched exactly. */
#pragma once

#include "collector/base/driver.h"
#include "collector/base/test_names.h"

/* `findings` has the bits of `enum finding`. */
void user_problems_note_findings(uint32_t findings, struct intervals intervals);

/* Launches of these intervals were not followed by a look at the array. */
void user_problems_note_unseen(struct intervals intervals);

/* Elements may have been set that no one will see, so those that were not seen are unmeasured. */
void user_problems_note_loss(struct intervals intervals);

void user_problems_note_failure(CUresult result);
void user_problems_note_too_many(const char *name);

/* A graph may have set elements of an array that is not safe to read, since it may be gone. */
void user_problems_note_unwatched_replay(void);
