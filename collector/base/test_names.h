/* Which test is running. Time is cut into turns, numbered from 0; each change of test starts the next. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/buffer.h"

/* The turns in which something may have been launched. */
struct turns {
  uint32_t first, last;
};

bool tests_start(const char *outside_name);

/* Saves the running test's name, so that it is listed if it crashes at once. There must be a shard. */
void tests_announce(void);

/* NULL returns to the name that tests_start was given. */
void tests_change(const char *name);

/* Needs no lock. */
uint32_t tests_turn(void);

/* The shard's number for the turn's test. There must be a shard. */
uint32_t tests_number(uint32_t turn);

/* Credits a list of `struct shard_word`, and empties it. If the turns are of several tests, the run gets the
 * credit and those tests are marked inexact. */
void tests_credit(struct turns turns, struct buffer *words);

void tests_mark_inexact(struct turns turns);

/* Records that the process ran as one test, unless it named its tests itself. */
void tests_finish(void);

static inline struct turns one_turn(uint32_t turn) {
  return (struct turns){turn, turn};
}
