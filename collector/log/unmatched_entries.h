/* Ring entries that wait for their launch's record. There is room for a fixed number; those that are pushed
 * out, or never claimed, count for the test in which they ran. */
#pragma once

#include "collector/base/test_names.h"
#include "collector/log/channels.h"
#include "collector/log/journal.h"

/* The entries of one `who` that lie between two positions of the ring. */
struct claim {
  const struct channel *channel;
  uint64_t who, after, before;
};

/* Takes the slot over, unless memory has run out. */
bool unmatched_add(const struct channel *channel, const struct logged *entry, struct intervals intervals,
                   struct journal_entry *slot);

/* Both add to `words`. */
void unmatched_take(const struct claim *claim, shard_words *words);
void unmatched_copy(const struct claim *claim, shard_words *words);

bool unmatched_has(const struct claim *claim);

/* The correlation id of the replay in which a grid id's oldest entry was written, or 0 if unknown. */
uint32_t unmatched_replay_of(const struct channel *channel, uint64_t who);

/* The grid ids whose newest entry no launch has copied. */
struct unclaimed {
  size_t count;
  uint64_t who;           /* one that has waited a whole round, or 0 */
  bool has_prompt_probes; /* in such a one; see ranges_are_prompt */
};
struct unclaimed unmatched_find_unclaimed(const struct channel *channel);

/* Counts one more of the drain thread's rounds for each entry. */
void unmatched_age(void);

void unmatched_finish(void);
