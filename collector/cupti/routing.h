/* Shares CUPTI with a profiler inside the program. CUPTI serves one client in a process, in one copy of
 * itself, and the collector is that client. Calls to any copy come here, and go on to the copy that it uses,
 * or to a stand-in of ours that gives the profiler what CUPTI would have. Call these without the lock. */
#pragma once

#include "collector/base/driver.h"
#include "redirect/redirect.h"

any_function cupti_route(struct redirection *called);

/* Chooses the copy of CUPTI and fills in its functions in `cuda`, the first time. */
bool cupti_open(struct error *error);

/* Who has CUPTI. A tool that took it before we could come between keeps what it has. */
struct cupti_claim {
  CUptiResult subscription;
  bool has_buffers;
};

/* Takes CUPTI for both of us, the first time. cupti_open must have succeeded. */
struct cupti_claim cupti_claim(void);
