/* A region's probe stands for all of its statements, so a thread that fails in one would cover the rest. Only
 * the PTX shows where that can happen, and only there do regions end at each call. */
#pragma once

#include "instrument/lower/lower.h"
#include "instrument/unit/unit.h"

/* Tells the scanner of the statements that a failure may follow. True if they got more probes: compile again.
 */
bool early_statements_learn(const struct lowering *lowering, struct unit *unit);

/* Does the same before any compile, where the source's names suggest it, which mostly saves the second. */
void early_statements_guess(struct unit *unit);
