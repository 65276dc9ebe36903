/* A profiler may give CUPTI a clock of its own, in any unit: PyTorch's counts the processor's cycles. Every
 * record then has that clock's times, and ours must be turned back. Call these without the lock. */
#pragma once

#include "collector/base/driver.h"

/* The stand-in for cuptiActivityRegisterTimestampCallback. */
CUptiResult profiler_set_clock(CUpti_TimestampCallbackFunc clock);
void profiler_clock_end(void);

/* How the two clocks stand at one moment. */
struct clock_scale {
  uint64_t profiler_now, real_now;
  double nanoseconds_a_tick; /* 0 if the profiler has no clock */
};

struct clock_scale profiler_clock_scale(void);

/* Turns a kernel's times into nanoseconds since 1970. */
void profiler_clock_convert(const struct clock_scale *scale, uint64_t *start, uint64_t *end);
