/* The source's functions that go without probes, because the code that holds them would not fit. */
#pragma once

#include "instrument/fit/fit.h"
#include "instrument/unit/unit.h"

/* Any of the fit's causes, or NULL. */
const char *leave_out_cause(const struct fit *fit);

/* Gives its cause to each function that has a probe in such code, for the unit's next scan. That takes their
 * probes out of all other code too: what ran only there would otherwise look missed. False if there was none.
 * The caller frees the options' `function_causes` in the end. */
bool leave_out_functions(const struct fit *fit, struct unit *unit);
