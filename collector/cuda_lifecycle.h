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

/* Waits a while for the launches so far, and closes those that have ended. */
void lifecycle_catch_up(void);

void lifecycle_note_new_test(void);
void lifecycle_before_launch(void);

/* `records` is about how many the launch will have. */
void lifecycle_after_launch(unsigned records);
void lifecycle_after_wait(CUresult result);
void lifecycle_end_context(CUcontext handle);

/* No CUDA call is made after this. */
void lifecycle_stop(void);
void lifecycle_after_fork(void);
