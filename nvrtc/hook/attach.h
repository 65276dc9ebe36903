/* Hands a program's notes to the collector, as a host object's constructor does. So a kernel that is compiled
 * and never loaded counts too. */
#pragma once

#include "common/span.h"

void attach_notes(struct span notes);

/* For a program of which the child said nothing. */
void attach_failure(const char *name);
