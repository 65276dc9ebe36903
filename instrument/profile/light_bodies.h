/* Gives the kernels that took most time in an earlier run a second body, from a second compile that lacks the
 * probes which their first blocks always set. */
#pragma once

#include "instrument/device/build.h"

/* Call it after device_build_run has succeeded. Whatever goes wrong, the build stays as it was. */
void light_bodies_add(struct device_build *build, const char *source);
