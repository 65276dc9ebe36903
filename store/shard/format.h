/* What a shard's file holds.
 *
 *   shard   = state (1 byte), batch...
 *   batch   = SHARD_MAGIC, version, size of facts, size of events, hash of those two parts,
 *             hash of the frame so far (8 bytes each), facts, events
 *
 * Facts and events are records: a tag, then varints and strings that end in NUL. They are kept apart because
 * a reader needs all facts before the first event. Names and arrays carry their numbers, so that the batches
 * after a damaged one can still be used.
 *
 * Version 2 differs only in its notes, which an older cucov could not read and would drop. */
#pragma once

#include "common/binary/reader.h"
#include "common/buffer.h"
#include "common/error.h"

#define SHARD_MAGIC "\177CUCOVS\n"
enum { SHARD_VERSION = 2, SHARD_MAGIC_SIZE = 8, SHARD_FRAME_SIZE = 48 };

/* The state is overwritten in place, which works on a full disk. It tells a reader that more was recorded
 * than the file holds. */
enum shard_state { SHARD_KEEPING_UP, SHARD_BEHIND, SHARD_ENDED_BEHIND };
enum { SHARD_FIRST_BATCH = 1 };

void shard_state_write(int descriptor, enum shard_state state);
enum shard_state shard_state_read(int descriptor);

enum shard_tag {
  FACT_PROCESS = 1, /* run, host, command, directory, commit, branch, pid, rank + 1, start */
  FACT_GPU,         /* device, name, arch, driver, toolkit */
  FACT_NAME,        /* number, text */
  FACT_UNIT,        /* number, size, notes */
  FACT_ARRAY,       /* number, name, side, listed probes */
  FACT_CAUSE,       /* array, text or "" */
  FACT_PROBE_NAME,  /* array, probe, text */
  FACT_INEXACT,     /* test */
  FACT_PROBLEM,     /* kind, message, incomplete */
  FACT_END,
  /* words = count, then array, word and bits for each */
  EVENT_LAUNCH,      /* order, start, duration, test, kernel, device, stream, finished, grid, block, words */
  EVENT_BITS,        /* test + 1, words */
  EVENT_PROVISIONAL, /* like a launch; the next of either kind with the same order replaces it */
  FACT_DEFAULT_TEST, /* test */
};

/* Writes a batch at `offset`, and gives its size, or 0 with errno set. */
size_t shard_batch_write(int descriptor, uint64_t offset, const struct buffer *facts,
                         const struct buffer *events);

/* Set `descriptor`, `size` and `offset`, and free `bytes` at the end. */
struct batch_reader {
  int descriptor;
  uint64_t size, offset;
  uint64_t whole_bytes; /* where the last good batch ended */
  bool damaged;         /* bytes were skipped, other than a last batch that was cut short */
  bool skipped_batches; /* and a good batch came after them */
  bool newer;           /* it stopped at a batch of a later version */
  int error;            /* errno, if it stopped because reading failed */
  unsigned char *bytes;
  struct reader facts, events; /* of the current batch */
};

/* Moves to the next good batch. */
bool shard_batch_next(struct batch_reader *reader);
