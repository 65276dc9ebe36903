/* Ring entries that wait for their launch's record. There is room for a fixed number; those that are pushed
 * out, or never claimed, count for the test in which they ran. */
#pragma once

#include "collector/channels.h"
#include "collector/test_names.h"

/* The entries of one `who` that lie between two positions of the ring. */
struct claim {
  const struct channel *channel;
  uint64_t who, after, before;
};

void spool_add(const struct channel *channel, const struct logged *entry, struct turns turns);

/* Both add to a list of `struct shard_word`. */
void spool_take(const struct claim *claim, struct buffer *words);
void spool_copy(const struct claim *claim, struct buffer *words);

bool spool_has(const struct claim *claim);

/* Against a kill: credits tests with the entries that have waited since the last call. */
void spool_secure(void);

void spool_finish(void);
