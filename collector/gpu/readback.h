/* Reads the coverage arrays themselves, which hold what the launch log may have lost. Call these without the
 * lock. */
#pragma once

#include "collector/gpu/contexts.h"

/* False if the context could not be read, as after a fault. */
bool readback_context(struct context *context);

/* True once, when a kernel has faulted in the context. */
bool readback_finds_fault(struct context *context);

/* Reads the contexts whose log has overflowed since they were last read. */
void readback_after_drops(void);

/* Between these a thread may unload modules or end a context, and nothing is read. */
void readback_pause(void);
void readback_resume(void);
