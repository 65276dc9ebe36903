/* CUPTI fills the collector's buffers, and the profiler gets a copy of its records in buffers of its own. It
 * has one back when that is full or it flushes, as from CUPTI. Call these without the lock. */
#pragma once

#include "collector/base/driver.h"

/* Stand-ins for CUPTI's functions. */
CUptiResult profiler_register_buffers(CUpti_BuffersCallbackRequestFunc request,
                                      CUpti_BuffersCallbackCompleteFunc complete);
CUptiResult profiler_flush_all(uint32_t flags);
CUptiResult profiler_flush(CUcontext context, uint32_t stream, uint32_t flags);
CUptiResult profiler_count_dropped(CUcontext context, uint32_t stream, size_t *count);

/* PyTorch flushes only while a buffer is out, so one is borrowed as soon as there may be records. */
void profiler_buffers_borrow(void);

void profiler_buffers_copy(uint8_t *records, size_t size);

/* Delivers what there is, and forgets the profiler's functions. */
void profiler_buffers_end(void);
