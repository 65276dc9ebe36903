/* Builds with as many probes as the compiler will take. What builds without them must build. */
#pragma once

#include "common/subprocess.h"

/* Returns the outcome to show. `has_stages` says whether it came from `probed`. */
struct outcome build_safely(struct process probed, struct process plain, bool *has_stages);
