/* A shard is one process's results: an append-only file beside the database, in checksummed batches, which
 * a kill can only cut short. The process merges it at exit; if it cannot, the next cucov command does.
 *
 * The collector runs this code, so it never exits or prints. One thread uses a shard at a time. Writes copy
 * their arguments, and go to memory until shard_flush, which is where a failure shows. What must outlive a
 * kill with no call at all is kept in mapped parts of the file. */
#pragma once

#include "common/binary/notes.h"
#include "common/buffer.h"
#include "common/error.h"
#include "common/map.h"
#include "store/shard/words.h"

struct shard;

struct shard_process {
  const char *run; /* the run's name */
  const char *host;
  const char *command;
  const char *directory; /* where the process started */
  int64_t pid;
  int64_t rank;       /* -1 outside an MPI or Slurm job */
  int64_t started_ns; /* since 1970 */
};

struct shard_gpu {
  const char *name;
  const char *arch; /* "sm_90" */
  const char *driver;
  const char *toolkit;
  uint32_t device; /* what its launches have in `device` */
};

#define SHARD_GRAPH UINT32_MAX /* in place of a kernel's name, for an unknown node of a graph */

struct shard_launch {
  uint64_t order;        /* unique in the process, and rising in each thread's launch order; gaps are fine.
                            Launches may be written in any order. */
  uint32_t test, kernel; /* from shard_add_name */
  bool finished;
  uint64_t
      behind; /* if not 0, it cannot start before the end of the launch whose `order` is this much lower */
  bool provisional; /* it stands only if no later launch has the same `order` */
  uint32_t grid[3], block[3];
  uint32_t device, stream;
  uint64_t start_ns, duration_ns; /* 0 if unknown */
  const struct shard_word *words;
  size_t word_count;
};

/* `database` is an absolute path. A file there that is not ours is an error, and stays as it is. */
struct shard *shard_open(const char *database, const struct shard_process *process, struct error *error);

void shard_add_gpu(struct shard *shard, const struct shard_gpu *gpu);

/* The three below return a number that later calls use; the same thing added twice has the same number. */

/* A test's name, or a kernel's as the driver spells it; the store demangles kernels. */
uint32_t shard_add_name(struct shard *shard, const char *name);

/* A wrapper's unit, as an array. With a `cause` its sites are unmeasured, but for those that it set; without,
 * they are missed. The last call for a unit decides. One that an older cucov built is wholly unmeasured. */
uint32_t shard_add_unit(struct shard *shard, const struct notes_blob *notes, const char *cause);

/* The array "cucov" of CUCOV_HIT with `listed_probes` 0, or a program's own, all of whose probes are listed.
 */
uint32_t shard_add_array(struct shard *shard, const char *name, enum side side, uint32_t listed_probes);

void shard_name_probe(struct shard *shard, uint32_t array, uint32_t probe, const char *name);

/* Like shard_add_unit's `cause`, for an array from shard_add_array; NULL makes it measured again. */
void shard_set_array_cause(struct shard *shard, uint32_t array, const char *cause);

void shard_add_launch(struct shard *shard, const struct shard_launch *launch);

/* A kernel that ran from a module without probes. */
void shard_add_plain_kernel(struct shard *shard, const char *name);

/* The sources that loaded binaries were linked from, without folders. Each name ends in a slash. */
#define SHARD_UNKNOWN_OBJECTS "?" /* stands for those of a stripped binary */
#define SHARD_ALONE "<alone>"     /* among the names, if no other program had a part in its tests */
#define SHARD_GUEST "<guest>"     /* likewise, if the program itself has no probes */
void shard_add_objects(struct shard *shard, const char *names);

/* A kernel that has entered a graph, and so may be running in a replay of which there is no record. */
void shard_add_graph_kernel(struct shard *shard, uint32_t kernel);

/* Bits that belong to no launch: host probes, and what the device could not attribute. They count for the
 * run and, unless `test` is SHARD_NO_TEST, for the test. With no words this only records that the test ran.
 */
#define SHARD_NO_TEST UINT32_MAX
void shard_add_bits(struct shard *shard, uint32_t test, const struct shard_word *words, size_t word_count);

/* For bits that stay in a mirror until a flush has succeeded. */
void shard_add_mirrored_bits(struct shard *shard, uint32_t test, const struct shard_word *words,
                             size_t word_count);

/* The test may have run more than it is credited with, so `select` and `minimize` always keep it. */
void shard_mark_inexact(struct shard *shard, uint32_t test);

/* The name that the process starts under. If it dies before it records any test, this one is listed, as
 * inexact. */
void shard_set_default_test(struct shard *shard, uint32_t test);

/* `kind` is a word like "ring-full". With `incomplete` the process could not collect, which fails gates.
 * Equal problems are stored once for a run. */
void shard_add_problem(struct shard *shard, const char *kind, const char *message, bool incomplete);

/* Zeroed bytes in the file, one for each of an array's probes. Those that are not 0 when the process dies
 * count for the running test. They stay valid for good. NULL, with a problem recorded, if there is no room.
 */
unsigned char *shard_map_mirror(struct shard *shard, uint32_t array, size_t size);

/* Likewise, for the slots of journal.h. */
void *shard_map_slots(struct shard *shard, unsigned kind, size_t size);

/* Ring entries have these numbers for an array's words. */
void shard_add_range(struct shard *shard, uint32_t array, uint32_t first_word, uint32_t count);

/* Like shared_ring_create, for the ring that has this number in the journal. */
struct ring_label *shard_share_ring(struct shard *shard, uint32_t ring, size_t size, unsigned shift,
                                    uint64_t spare);

/* A test that `is_own`, and not a parent's, is inexact if the process dies in it. */
void shard_set_running_test(struct shard *shard, uint32_t test, bool is_own);

/* Some results wait in private memory, so if the process dies its run is incomplete, for this reason. */
void shard_note_unsaved(struct shard *shard, const char *reason);

/* All that a child may call which shares the rooms: it has results that they cannot hold. */
void shard_note_lost_guest(struct shard *shard);

uint64_t shard_size(const struct shard *shard); /* of what is in the file */
size_t shard_unflushed_bytes(const struct shard *shard);
bool shard_has_unflushed_facts(const struct shard *shard); /* anything but launches and bits */

/* After a failure what was flushed before is still whole, and a later flush may succeed. */
bool shard_flush(struct shard *shard, struct error *error);

/* Records that the process ended, hands the file to `take_in`, and frees the shard. The collector calls it
 * through shard_finish of store/import/import.h. */
bool shard_end(struct shard *shard, bool (*take_in)(const char *database, const char *path, struct error *),
               struct error *error);

/* Frees the shard, writing nothing and disturbing no lock. The second also deletes its file. */
void shard_abandon(struct shard *shard);
void shard_discard(struct shard *shard);

/* The notes that a process's ancestors have written, so that it need not. It starts as {0}. */
struct shard_heritage {
  struct buffer uids; /* of their shards, each with its NUL */
  struct map units;   /* the notes' ids */
};

/* For the child of a fork: abandons the parent's shard. Later, a new shard takes the heritage over. */
void shard_bequeath(struct shard *parent, struct shard_heritage *heritage);
void shard_inherit(struct shard *shard, struct shard_heritage *heritage);
