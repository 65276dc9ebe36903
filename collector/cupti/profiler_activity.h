/* Which kinds of record the guest has asked for. Those of kernels stay on for the collector, so the guest
 * gets the ones whose launch fell while it wanted them. Call these without the lock. */
#pragma once

#include "collector/base/driver.h"

/* Stand-ins for CUPTI's functions. */
CUptiResult guest_enable(CUpti_ActivityKind kind);
CUptiResult guest_disable(CUpti_ActivityKind kind);
CUptiResult guest_enable_in(CUcontext context, CUpti_ActivityKind kind);
CUptiResult guest_disable_in(CUcontext context, CUpti_ActivityKind kind);
CUptiResult guest_set_attribute(CUpti_ActivityAttribute attribute, size_t *size, void *value);

/* Whether it has any kind on. */
bool guest_is_recording(void);

bool guest_activity_wants(const CUpti_Activity *record);
void guest_activity_note_flush(void);

/* Turns all of its kinds off, and delivers its last records. */
void guest_activity_end(void);
