/* Which test is running. Time is cut into intervals, numbered from 0; a change of test starts the next. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "collector/base/words.h"

/* The intervals in which something may have been launched. */
struct intervals {
  uint32_t first, last;
};

bool tests_start(const char *outside_name);

/* Saves the running test's name, so that it is listed if it crashes at once. There must be a shard. */
void tests_announce(void);

/* Tells the shard whose the mirrored hits are; `is_own` is shard_set_running_test's. There must be a shard.
 */
void tests_publish(bool is_own);

/* NULL returns to the name that tests_start was given. */
void tests_change(const char *name);

/* These need no lock. The second is the shard's number that tests_publish gave last. */
uint32_t tests_interval(void);
uint32_t tests_running_number(void);

/* The shard's number for the interval's test. There must be a shard. */
uint32_t tests_number(uint32_t interval);

/* Credits the words, and empties the list. If the intervals are of several tests, the run gets
 * the credit and those tests are marked inexact. */
void tests_credit(struct intervals intervals, shard_words *words);

void tests_mark_inexact(struct intervals intervals);

/* Records that the process ran as one test, unless it named its tests itself. */
void tests_finish(void);

static inline struct intervals one_interval(uint32_t interval) {
  return (struct intervals){interval, interval};
}
