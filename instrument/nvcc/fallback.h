/* Builds with as many probes as the compiler will take. What builds without them must build. */
#pragma once

#include "common/system/subprocess.h"

/* Returns the outcome to show. `has_stages` says whether it came from `probed`. */
struct outcome build_with_fallback(struct subprocess probed, struct subprocess plain, bool *has_stages);
