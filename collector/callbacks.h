/* Which hook each of CUPTI's events goes to. Call these without the lock. */
#pragma once

#include "collector/base/driver.h"

CUptiResult callbacks_start(void);

/* From now on they do nothing. */
void callbacks_stop(void);

/* Whether another tool has ended our subscription, as cuptiFinalize does. */
bool callbacks_were_cut_off(void);
