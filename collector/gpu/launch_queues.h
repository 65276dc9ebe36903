/* The driver queues about 1,000 launches in a stream, and then the next call waits. A program may hold the
 * stream back until it has queued all of its work, so our fences must not take its places: the collector has
 * the driver make longer queues, and uses only what it added. Call these without the lock. */
#pragma once

#include "collector/gpu/contexts.h"

/* The driver reads its setting between these, while it starts. The program then finds its own again. */
void queues_lengthen(void);
void queues_restore_setting(void);

/* Whether a replay may bring that many fences into the stream. */
bool queues_have_room(const struct context *context, CUstream stream, unsigned fences);
