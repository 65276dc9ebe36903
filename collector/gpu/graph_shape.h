/* What a graph's nodes mean for its fences and for the room that a replay takes. Call it without the lock. */
#pragma once

#include "collector/base/driver.h"

/* All zero is the safe guess for a graph that was not seen. */
struct graph_shape {
  unsigned nodes; /* those of child graphs too */
  bool lacks_kernels;
  bool may_start_with_copy; /* or with anything else that needs no multiprocessor */
};

struct graph_shape graph_shape_of(CUgraph graph);
