/* Turning what a shard says into rows of a run, inside a transaction. */
#pragma once

#include "store/shard/remains.h"
#include "store/write/processes.h"

/* `reader` is at the shard's start, and says whether the facts were damaged. It learns the same of the
 * events. */
void shard_replay(struct database *database, int64_t run, const struct process_record *record,
                  const struct shard_facts *facts, struct remains *remains, struct batch_reader *reader);
