/* What `cucov run` tells its children about Python, and about kernels that are compiled at run time. */
#pragma once

#include "common/error.h"

/* Has every Python start cucov's package. */
bool run_jit_reach_python(struct error *error);

/* Names a private folder for probed code in CUCOV_JIT_CACHE. With none named, such kernels are left alone. */
bool run_jit_enable(struct error *error);
void run_jit_disable(void);
