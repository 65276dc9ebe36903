/* Why a gate must not trust a run, whatever its numbers say. --allow-incomplete accepts each of these. */
#pragma once

#include "model/coverage.h"

/* It judges what narrowing has left, and complains of each reason that it finds. */
bool gate_trusts(const struct coverage *coverage);
