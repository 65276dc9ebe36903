/* Which GPUs the process has, and which it uses. Call these without the lock. */
#pragma once

#include "collector/base/driver.h"

/* Does its work once, as soon as the driver has started. */
void gpus_survey(void);

void gpus_note_used(CUdevice device);

int gpu_capability(CUdevice device); /* 90 for sm_90 */
uint64_t gpu_resident_threads(CUdevice device);
