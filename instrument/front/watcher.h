/* Runs a command so that each compiler that it starts goes through cucov; redirect/watch.h says how. */
#pragma once

#include "common/error.h"
#include "common/span.h"
#include "common/system/subprocess.h"

/* Appends the receipts of those compilers to `receipts`. Fails, with nothing run, if it cannot watch. */
bool watcher_run(char *const *command, struct outcome *outcome, struct buffer *receipts, struct error *error);

/* Leaves the watch that this process is under, if any, so that the compiler's own children are left alone. */
void watcher_leave(void);

/* Whether it was under one, which watcher_tell then reaches. */
bool watcher_is_listening(void);
void watcher_tell(struct span receipt);
