/* Writes down which function holds which bits, and what it calls. */
#pragma once

#include "instrument/lower/lower.h"

/* Sets the functions and calls of `notes`, which the caller frees. */
void note_calls(const struct lowering *lowering, struct notes *notes);
