/* While CUPTI records a graph's kernels, each of them takes room in the stream's queue. A replay that it
 * traces as a whole takes only the room that it takes without CUPTI. That is a setting of the process, so
 * calls that need it on and calls that need it off take turns. Call these without the lock. */
#pragma once

#include <stdbool.h>

/* Around a launch or an instantiation. CUPTI crashes when it traces a graph whole that was not instantiated
 * so. Ending what was not begun does nothing. */
void graph_tracing_begin(bool whole);
void graph_tracing_end(void);
