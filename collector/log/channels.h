/* The host's end of each context's launch log. Reading them makes no CUDA call, so it works after a fault. */
#pragma once

#include <stdatomic.h>

#include "collector/base/index.h"
#include "store/journal/ring.h"

enum { STAGING_BYTES = 256 << 10, RECEIPT_COUNT = 256 };

/* It lasts as long as the process; its memory goes a while after its context. */
struct channel {
  /* These never change once it is open. */
  uint64_t address; /* of the struct cucov_channel */
  uint32_t context_id, device;
  uint32_t number;          /* in the journal */
  struct ring_label *label; /* follows `memory`; NULL if that goes with the process */
  void *memory;             /* the entries, the control block and `staging` */
  size_t size;
  unsigned char *staging; /* for copies from the device */
  uint32_t *receipts;     /* see links.c */
  uint64_t receipts_address;

  /* Those of the replays that have not been seen to start. They need no lock. */
  atomic_uint waiting_fences, waiting_nodes;
  atomic_ullong journaled;   /* the ring's tail, for the program's threads */
  atomic_ullong newest_grid; /* that a record has named */

  uint64_t copied; /* where channels_copy_unread stopped; see there */

  struct ring ring;
  uint64_t drops, drops_made_good;
  uint32_t newest_interval; /* of its latest launch */
  uint64_t latest_mark;     /* its position */
  int open_replays;         /* those with an end mark to come, at the point that has been read */
  uint32_t open_replay;     /* their correlation ids, XORed */
  int64_t ended_ms;         /* 0 while the context lives */
};

/* Call these two without the lock. `resident_threads` is how many the GPU can run at once. */
struct channel *channel_create(uint64_t resident_threads);
void channel_discard(struct channel *channel);

bool channel_open(struct channel *channel);
void channel_end(struct channel *channel);

/* Takes in the calls and ring entries that have arrived, and says if any had. `thorough` is ring_begin's. */
bool channels_read(bool thorough);

/* For a thread that will not wait for the lock: copies unread entries to the journal. False if they do not
 * fit. */
bool channels_copy_unread(void);

const struct channel *channels_find(uint32_t context_id);
void channels_release_ended(void);

/* The shard's file has all that was read back from the device so far. */
void channels_note_flushed(void);

/* Records a problem for entries that were dropped and could not be read back. */
void channels_finish(void);
void channels_after_fork(void);
