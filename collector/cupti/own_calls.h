/* Tells the records of the collector's own work from the program's, so that the profiler sees none of them.
 * None of this takes a lock. */
#pragma once

#include "collector/base/driver.h"

/* Must see both ends of every call to the driver while the profiler records. */
void own_calls_note(CUpti_CallbackId id, const CUpti_CallbackData *call);

/* Ask once for each record, in the buffer's order. */
bool own_calls_made(const CUpti_Activity *record);
