/* The driver queues about 1,000 launches in a stream, and then the next call waits. A program may hold the
 * stream back until it has queued all of its work, so neither our fences nor CUPTI's records of a graph's
 * nodes may take its places: the collector has the driver make longer queues, and uses only what it added.
 * Call these without the lock. */
#pragma once

#include "collector/gpu/contexts.h"

/* Stands in for getenv in the driver, so that the program's environment stays as it is. */
char *queues_getenv(const char *name);

/* How many of a graph's nodes take more room, when they are recorded, than a replay does anyway. */
unsigned queues_extra_nodes(unsigned nodes);

bool stream_is_idle(const struct context *context, CUstream stream);

/* Whether a replay may bring that much into the stream. It waits a little for the GPU to make room. */
bool queues_await_room(const struct context *context, CUstream stream, unsigned fences, unsigned extra_nodes);
