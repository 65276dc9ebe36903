/* Reads the coverage arrays themselves, which hold what the launch log may have lost. Call these without the
 * lock. */
#pragma once

#include "collector/gpu/contexts.h"

/* False if the context could not be read, as after a fault. */
bool salvage_context(struct context *context);

/* True once, when a kernel has faulted in the context. */
bool salvage_is_faulted(struct context *context);

/* Reads the contexts whose log has overflowed since they were last read. */
void salvage_after_drops(void);

/* Between these a thread may unload modules or end a context, and nothing is read. */
void salvage_pause(void);
void salvage_resume(void);
