/* CUPTI's records of kernels, which tie a call to its grid id and tell of its end. Call these without the
 * lock. */
#pragma once

#include "collector/base/driver.h"

/* The first is for the profiler too, and may come before CUDA starts. */
CUptiResult records_take_buffers(void);
CUptiResult records_start(void);

/* How many buffers have come so far. */
unsigned records_count_deliveries(void);

/* Has CUPTI deliver the buffers whose kernels have all ended or, if `forced`, every buffer. It never gives a
 * record twice, so forcing is for the end. */
void records_fetch(bool forced);

/* Forces them, unless that would cost the profiler the times of its running kernels. Says whether it did. */
bool records_fetch_all(void);

/* One kernel that hangs holds back a whole buffer. The buffer is ours, so this reads there the records of the
 * kernels that have ended, while CUPTI may be writing. It is a last resort, for a launch whose record is
 * overdue, or is wanted at exit and cannot be forced. False if CUPTI holds none of ours. */
bool records_peek(void);
