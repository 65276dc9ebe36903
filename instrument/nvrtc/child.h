/* cucov as the child of a program that calls NVRTC. See nvrtc/message.h for what they say. */
#pragma once

#include "common/error.h"

bool nvrtc_child_is_wanted(const char *program);
int nvrtc_child_main(void);

/* Whether this copy of NVRTC gives a tiny kernel its probes. `release` is like 1300, or 0 if it does not
 * load. */
bool nvrtc_check(const char *library, int *release, struct error *error);
