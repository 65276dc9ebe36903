/* The collector's time with CUDA, from the driver's start to the program's exit. Call these without the lock;
 * they do nothing if CUDA has not started. */
#pragma once

#include "collector/base/driver.h"

void lifecycle_start(void);
bool lifecycle_has_started(void);

/* Whether a signal handler has interrupted the collector or malloc in this thread. If it calls exit, the
 * results are left as by a kill. */
bool is_collector_interrupted(void);

void lifecycle_note_gpus(void);

/* Closes the launches that have ended, so that their test is not confused with the next. */
void lifecycle_catch_up(void);

/* `records` is about how many the launch will have. */
void lifecycle_after_launch(unsigned records);
void lifecycle_after_wait(CUresult result);
void lifecycle_end_context(CUcontext handle);

/* No CUDA call is made after this. */
void lifecycle_stop(void);
void lifecycle_after_fork(void);
