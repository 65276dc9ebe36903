/* The thread that reads the rings and saves the news several times a second, so that a kill loses little. */
#pragma once

#include <stdbool.h>

/* All need the lock. */
bool drain_start(void); /* false if it runs already, or was stopped */
void drain_stop(void);
void drain_after_fork(bool had_cuda);

/* With `all`, even launches that began a moment ago get a provisional row. */
void drain_save(bool all);

/* Quick, unless device code has run that had not before. */
void drain_save_news(void);

/* Ends the running test on the host. */
void drain_end_test(void);

/* Writes all that is left. */
void drain_finish(void);
