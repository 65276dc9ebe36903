/* What a process that has not ended holds outside its batches: the contents of its rooms. */
#pragma once

#include "store/shard/facts.h"
#include "store/shard/name.h"

/* It starts as {0}. Numbers are the shard's. */
struct remains {
  struct running_test running; /* SHARD_NO_TEST if unknown, as in a shard of version 1 */
  const char *unsaved;         /* why there was more, in private memory; or NULL */
  LIST(struct shard_word) host_words;
  uint64_t amount; /* grows as the process stores more, until its next batch */
};

/* A failure to read is left in `reader`. */
void remains_read(struct remains *remains, const struct shard_facts *facts, struct batch_reader *reader);

/* A number that grows whenever the shard says more, in its batches or in its rooms. */
int64_t remains_progress(const struct remains *remains, const struct batch_reader *reader);

/* True for a forked child that has run nothing with probes, as between a fork and an exec. */
bool remains_are_blank(const struct remains *remains, const struct shard_facts *facts);

void remains_free(struct remains *remains);
