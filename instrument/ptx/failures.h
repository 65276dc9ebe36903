/* Finds where a thread can end without returning: by `trap`, `brkpt` or a failed assert, in a call of a
 * function of this module that does so, or in another unit. */
#pragma once

#include "instrument/ptx/cfg.h"

/* One for each statement of the module, or NULL if none can fail. A call that stays in the module and merely
 * may fail counts only in code for a debugger, where nothing is inlined. The caller frees them. */
enum failure *failures_find(const struct ptx *ptx);

/* Of those, the calls that may lead to another unit. A thread may `exit` there, and unlike a fault that
 * leaves no sign that its bits are lost. */
enum failure *failures_find_outside(const struct ptx *ptx);

bool is_failed_assert(const struct ptx_statement *statement);
