/* CUPTI's records of kernels, which tie a call to its grid id and tell of its end. Call these without the
 * lock. */
#pragma once

#include "collector/driver.h"

CUptiResult records_start(void);

/* Whether a thread is busy with records that have come, which waits for neither CUDA nor the program. */
bool records_are_being_read(void);

/* Has CUPTI deliver the buffers whose kernels have all ended or, if `forced`, every buffer. It never gives a
 * record twice, so forcing is for the end. */
void records_fetch(bool forced);

/* One kernel that hangs holds back a whole buffer. The buffer is ours, so this reads there the records of the
 * kernels that have ended. False if CUPTI holds none of ours. */
bool records_peek(void);
