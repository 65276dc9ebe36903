/* The memory that instrumented programs share with the collector. Binaries outlive the cucov that built them,
 * so a change here needs a new version: that in each device symbol's name, or CUCOV_LAYOUT, the first field
 * of each host object. The build copies this file, but for its macros, into cucov.h. */
#pragma once

#include <stdint.h>

enum { CUCOV_LAYOUT = 2 };

/* ---- On the device ----
 *
 * A coverage array is a global that starts with a link. 32-bit words follow, as many as the symbol's size
 * says.
 *
 *   a wrapper's unit   named CUCOV_UNIT_PREFIX + its notes' id as 16 lower-case hex digits
 *                      link, ever[words], late[words]
 *   CUCOV_HIT          any symbol whose mangled name holds CUCOV_HAND_NAME
 *                      link, ever[words], visible[words]
 *
 * `ever` holds all that ran, and is never cleared. `visible` is what cucov_read sees and cucov_reset clears.
 * `late` holds the bits that some launch logged only far into its grid. It is read like `ever`, as words with
 * no sites, and is left out if the array would be too large.
 * The last word of a CUCOV_HIT array holds no probes: its bit 0 says that a probe number was out of range.
 *
 * A module with no host object carries its notes in a global named CUCOV_NOTES_PREFIX + the same id.
 * A kernel with two bodies has a gate, named CUCOV_GATE_PREFIX + the kernel's symbol, which only it uses. */
#define CUCOV_UNIT_PREFIX "cucov_unit_v1_"
#define CUCOV_FLUSH_PREFIX "cucov_flush_" /* of the functions through which some probes reach that array */
#define CUCOV_NOTES_PREFIX "cucov_notes_v1_"
#define CUCOV_GATE_PREFIX "cucov_gate_"
#define CUCOV_HAND_NAME "cucov_hand_v1"

/* Zero until the collector writes it, before its module's first launch. Unlinked code sets only `ever`. */
struct cucov_link {
  uint64_t channel;    /* device address of the context's struct cucov_channel */
  uint32_t first_word; /* what ring entries call this array's word 0; ranges are disjoint in a context */
  uint32_t salt;       /* first_word * CUCOV_SALT_FACTOR + 1, which is never 0 */
};

#define CUCOV_SALT_FACTOR 0x85EBCA6Bu
#define CUCOV_EPOCH_STEP 0x9E3779B1u
enum {
  CUCOV_MAX_WORDS = 1 << 15,   /* in one array */
  CUCOV_TABLE_CELLS = 1 << 18, /* a power of two */
  CUCOV_LAUNCH_STRIDE = 1028,  /* cells between the rows of successive grid ids */
  CUCOV_FENCE_WORD = 0xFFFFFF, /* also the bound on first_word + words */
  CUCOV_UNCHECKED_WORDS = 32,
};

/* One for each context, in device memory. The collector zeroes it and fills in the fields marked so.
 *
 * `seen` remembers which bits a launch has already logged; losing a cell only repeats an entry. A cell is
 * tag << 32 | bits, where tag = (uint32_t)gridid + epoch + salt. Word w of an array has the cell
 * ((gridid * CUCOV_LAUNCH_STRIDE + first_word) & (CUCOV_TABLE_CELLS - 1)) + w. A thread that adds bits to
 * that cell, by compare-and-swap, ORs them into `ever` and appends them to the ring, as flush.ptx says.
 *
 * To test `head` and to raise it are not one step, so it can pass `limit` by the number of threads resident
 * on the GPU. With `has_room`, a launch's first warp does not test it for its first few words. The collector
 * keeps enough of the ring spare for both, and so the ring has no holes. */
struct cucov_channel {
  uint32_t epoch; /* a fence adds CUCOV_EPOCH_STEP before each graph launch, whose nodes keep their ids */
  uint32_t ring_shift; /* collector: log2 of the number of entries */
  uint64_t ring;       /* collector: device address of the entries, in mapped host memory */
  uint64_t control;    /* collector: device address of the struct cucov_control, in mapped host memory */
  uint64_t has_room;   /* not 0 if the last flush to append found `head` below `limit` */
  uint64_t unused[12]; /* keeps what is only read off the cache line that is written */
  uint64_t head;
  uint64_t limit; /* collector: its first value. A copy of control->limit, which is slow to read. */
  uint64_t dropped;
  uint64_t unused_too[13];
  uint64_t seen[CUCOV_TABLE_CELLS + CUCOV_MAX_WORDS];
  uint64_t seen_nearby[CUCOV_TABLE_CELLS + CUCOV_MAX_WORDS]; /* like `seen`, but for each multiprocessor */
  uint64_t logged[CUCOV_TABLE_CELLS + CUCOV_MAX_WORDS]; /* follows `seen` once the entry is in the ring */
};

/* ---- In mapped host memory, which outlives a faulted context ---- */

struct cucov_control {
  uint64_t limit; /* the reader raises it as it frees entries */
  uint64_t unused[15];
  uint64_t dropped; /* changes when an entry is dropped; racing writers can leave it below the true count */
};

/* The halves can arrive apart, so each carries the lap: ((position >> ring_shift) + 1) & 0xFF. */
struct cucov_entry {
  /* lap << 56 | the low 56 bits of the grid id, which is negative for a launch from the device */
  uint64_t who;
  uint64_t what; /* lap << 56 | word << 32 | bits. A fence has CUCOV_FENCE_WORD, and chooses its own `who`. */
};

/* ---- On the host ----
 *
 * If the last part of CUDA_INJECTION64_PATH holds "cucov", each instrumented object's constructor opens that
 * library and calls cucov_attach. Its destructor calls cucov_detach, after which the memory may be gone. */

enum cucov_object_kind { CUCOV_OBJECT_UNIT, CUCOV_OBJECT_HAND };

/* Unless its byte is CUCOV_HIT_BYTE already, a probe stores that in its mirror, and then in its byte. The
 * collector takes a hit by clearing CUCOV_HIT_PENDING atomically; cucov_reset clears CUCOV_HIT_VISIBLE. */
enum { CUCOV_HIT_PENDING = 1, CUCOV_HIT_VISIBLE = 2, CUCOV_HIT_BYTE = 3 };

struct cucov_probe_name {
  uint32_t probe;
  uint32_t sides; /* 1 for the device, 2 for the host, 3 for both */
  const char *name;
};

struct cucov_object {
  uint32_t layout;
  uint32_t kind;
  unsigned char *hits; /* a byte a probe; CUCOV_OBJECT_HAND has one more, for a number out of range */
  uint64_t probe_count;
  const void *notes; /* CUCOV_OBJECT_UNIT: blobs end to end, for the host and for each target */
  uint64_t notes_size;
  const struct cucov_probe_name *names; /* CUCOV_OBJECT_HAND; several objects may share one `hits` */
  uint64_t name_count;
  const char *problem; /* a sentence on what the object found to be less than exact when it loaded, or NULL */
  /* From layout 2. What a probe adds to its byte's address to find its mirror: 0 until the collector sets it.
   */
  uint64_t *mirror_distance;
};

void cucov_attach(const struct cucov_object *object);
void cucov_detach(const struct cucov_object *object);
