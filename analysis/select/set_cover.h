/* A small family of sets with the same union as all of them. */
#pragma once

#include "model/activity.h"

/* `chosen` has an element for each set; those that are true on entry stay so. Members are below `universe`.
 * The result is greedy, so not always the smallest, but no set that it adds can be left out. */
void set_cover(const struct hit_set *sets, size_t count, size_t universe, bool *chosen);
