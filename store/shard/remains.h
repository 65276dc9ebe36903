/* What a process that has not ended holds outside its batches: the contents of its rooms and rings. */
#pragma once

#include "store/journal/journal.h"
#include "store/shard/facts.h"

struct word_range {
  uint32_t array, first_word, count;
};

/* The slots that count, and the entries that were still in the rings. */
struct journal {
  LIST(struct journal_call) calls;
  LIST(struct journal_entry) entries;
  LIST(struct word_range) ranges;
};

/* It starts as {0}. Numbers are the shard's. */
struct remains {
  struct running_test running;    /* SHARD_NO_TEST if unknown, as in a shard of version 1 */
  const char *unsaved;            /* why there was more, in private memory; or NULL */
  bool is_behind, has_lost_guest; /* as in struct live_state */
  LIST(struct shard_word) host_words;
  struct journal journal;
  uint64_t amount; /* grows as the process stores more, until its next batch */
};

/* A failure to read is left in `reader`. */
void remains_read(struct remains *remains, const struct shard_facts *facts, struct batch_reader *reader);

/* Not for a process that is seen to run: its journal changes too fast, and it soon writes the rows itself. */
void remains_read_journal(struct remains *remains, const struct shard_facts *facts,
                          struct batch_reader *reader, const char *uid);

/* Frees the rings of a shard that is spent. */
void remains_remove_rings(const struct shard_facts *facts, const char *uid);

/* A number that grows whenever the shard says more, in its batches or in its rooms. */
int64_t remains_progress(const struct remains *remains, const struct batch_reader *reader);

/* True for a forked child that has run nothing with probes, as between a fork and an exec. */
bool remains_are_blank(const struct remains *remains, const struct shard_facts *facts);

void remains_free(struct remains *remains);
