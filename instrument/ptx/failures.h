/* Finds where a thread can fault its launch on purpose: by `trap`, `brkpt` or a failed assert, or in a call
 * of a function of this module that does so. */
#pragma once

#include "instrument/ptx/cfg.h"

/* One for each statement of the module, or NULL if none can fail. A call that merely may fail counts only in
 * code for a debugger, where nothing is inlined. The caller frees them. */
enum failure *failures_find(const struct ptx *ptx);

bool is_failed_assert(const struct ptx_statement *statement);
