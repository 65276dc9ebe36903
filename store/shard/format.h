/* What a shard's file holds.
 *
 *   shard   = state (1 byte), batches and rooms
 *   batch   = SHARD_MAGIC, version, size of facts, size of events, hash of those two parts,
 *             hash of the frame so far (8 bytes each), facts, events
 *   room    = such a frame, with SHARD_ROOM for the size of facts; bytes that facts point to (see rooms.h)
 *
 * Facts and events are records: a tag, then varints and strings that end in NUL. They are kept apart because
 * a reader needs all facts before the first event. Names and arrays carry their numbers, so that the batches
 * after a damaged one can still be used.
 *
 * Version 1 has no rooms, and older notes. */
#pragma once

#include <sys/stat.h>

#include "common/binary/reader.h"
#include "common/buffer.h"
#include "common/error.h"

#define SHARD_MAGIC "\177CUCOVS\n"
enum { SHARD_VERSION = 2, SHARD_MAGIC_SIZE = 8, SHARD_FRAME_SIZE = 48 };
#define SHARD_ROOM UINT64_MAX

/* A process under this name, like one that only lists its tests, counts for the run but for no test. */
#define NO_TEST_NAME "(no test)"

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
  /* progress = 1 if it finished, else twice `behind` of struct shard_launch
   * words = count, then array, word and bits for each */
  EVENT_LAUNCH,      /* order, start, duration, test, kernel, device, stream, progress, grid, block, words */
  EVENT_BITS,        /* test + 1, words */
  EVENT_PROVISIONAL, /* like a launch; the next of either kind with the same order replaces it */
  FACT_DEFAULT_TEST, /* test */
  /* place = offset and size of something in a room */
  FACT_RUNNING_TEST,   /* 0, place of a struct live_state */
  FACT_MIRROR,         /* array, place of a byte for each probe: not 0 if the running test has set it */
  FACT_UNSAVED,        /* 0, why some results wait in private memory */
  FACT_ANCESTOR,       /* 0, the uid of a shard whose process this one was forked from */
  FACT_INHERITED_UNIT, /* number, id of notes that such a shard holds, their root */
  FACT_SLOTS,          /* their kind, place; see journal.h */
  FACT_RANGE,          /* array, the number that ring entries have for its first word, count of words */
  FACT_RING,           /* its number in the journal, its segment's id, 0; see shared_ring.h */
  FACT_PLAIN_KERNEL,   /* name */
  FACT_GRAPH_KERNEL,   /* name */
  FACT_OBJECTS,        /* 0, names as for shard_add_objects */
};

/* It changes in one store. */
struct running_test {
  uint32_t test;
  uint32_t changes : 31;
  uint32_t is_own : 1; /* else the test is a parent's, and may well outlast this process */
} __attribute__((aligned(8)));

/* What a process can still say once it cannot open the file, as after chroot or setuid. */
struct live_state {
  struct running_test running;
  uint8_t is_behind;      /* it has results that are neither in a batch nor in a mirror */
  uint8_t has_lost_guest; /* so had a child that has no shard, and shares these rooms */
};

/* Writes a batch at `offset`, and gives its size, or 0 with errno set. */
size_t shard_batch_write(int descriptor, uint64_t offset, const struct buffer *facts,
                         const struct buffer *events);

/* Writes the frame of a room. False with errno set. */
bool shard_room_write(int descriptor, uint64_t offset, uint64_t size);

struct batch_reader {
  int descriptor;
  struct stat status;
  uint64_t size, offset;
  uint64_t whole_bytes; /* where the last good batch ended */
  bool damaged;         /* bytes were skipped, other than a last batch that was cut short */
  bool skipped_batches; /* and a good batch came after them */
  bool newer;           /* it stopped at a batch of a later version */
  int error;            /* errno, if it stopped because reading failed */
  unsigned char *bytes;
  struct reader facts, events; /* of the current batch */
};

/* Close it even if this fails. */
bool shard_reader_open(struct batch_reader *reader, const char *path);
void shard_reader_close(struct batch_reader *reader);

/* Moves to the next good batch. */
bool shard_batch_next(struct batch_reader *reader);

bool shard_read_at(struct batch_reader *reader, uint64_t offset, void *out, size_t size);
