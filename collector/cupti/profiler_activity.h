/* Which kinds of record the profiler has asked for. Those of kernels stay on for the collector, so the
 * profiler gets the ones whose launch fell while it wanted them. Call these without the lock. */
#pragma once

#include "collector/base/driver.h"

/* Stand-ins for CUPTI's functions. */
CUptiResult profiler_enable(CUpti_ActivityKind kind);
CUptiResult profiler_disable(CUpti_ActivityKind kind);
CUptiResult profiler_enable_in(CUcontext context, CUpti_ActivityKind kind);
CUptiResult profiler_disable_in(CUcontext context, CUpti_ActivityKind kind);
CUptiResult profiler_set_attribute(CUpti_ActivityAttribute attribute, size_t *size, void *value);

/* Whether it has any kind on. */
bool profiler_is_recording(void);
bool profiler_wants_kind(CUpti_ActivityKind kind);

bool profiler_activity_wants(const CUpti_Activity *record);
void profiler_activity_note_flush(void);

/* Turns all of its kinds off, and delivers its last records. */
void profiler_activity_end(void);
