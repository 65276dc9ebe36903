/* Which piece of device/probes.inc sets a probe on the host. */
#pragma once

#include "instrument/unit/unit.h"

struct host_target {
  bool takes_x86_statement; /* it is x86-64, and the compiler knows `asm inline` */
  bool sanitises_threads;
};

/* It also sets the unit's options, and so comes before the scan. */
const char *host_spelling_choose(struct unit *unit, struct host_target target);
