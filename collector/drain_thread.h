/* The thread that reads the rings and a program's own host arrays, and writes several times a second. */
#pragma once

#include <stdbool.h>

/* All need the lock. */
void drain_start(void); /* unless it runs already, or was stopped */
void drain_stop(void);
void drain_after_fork(bool had_cuda);

/* With `all`, even launches that began a moment ago get a provisional row. */
void drain_save(bool all);

/* Writes any new names, notes, causes and problems, which what is in the shard's rooms may refer to. */
void drain_save_facts(void);

/* Ends the running test on the host. */
void drain_end_test(void);

/* Writes all that is left. */
void drain_finish(void);
