/* The thread that reads the rings and saves what is new several times a second, so that a kill loses little.
 */
#pragma once

#include <stdbool.h>

/* All need the lock. */
bool keeper_start(void); /* false if it runs already, or was stopped */
void keeper_stop(void);
void keeper_after_fork(bool had_cuda);

/* With `all`, even launches that began a moment ago get a provisional row. */
void keeper_save(bool all);

/* Quick, unless device code has run that had not before. */
void keeper_save_news(void);

/* Ends the running test on the host. */
void keeper_end_test(void);

/* Writes all that is left. */
void keeper_finish(void);
