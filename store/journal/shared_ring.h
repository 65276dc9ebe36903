/* A ring in memory that outlives its process, for the entries that came after the last read. The driver
 * cannot pin a file on a disk, so this is a System V segment, which takes none of the program's room in
 * /dev/shm. */
#pragma once

#include <limits.h>

#include "common/list.h"
#include "store/journal/ring.h"

/* It ends the segment, which starts with the entries and then their control block. */
struct ring_label {
  uint64_t magic;
  uint64_t shift, spare;
  uint64_t tail;            /* all before it is in the journal or the batches */
  uint64_t drops_made_good; /* the last value of `dropped` for which the batches have the bits */
  uint64_t horizon;         /* 0, or where the entries end once the other pages have been freed */
  int64_t id;
  char shard[PATH_MAX];
};

/* Maps `size` zeroed bytes, a multiple of 4,096, and gives the label that follows them. NULL if it cannot. */
struct ring_label *shared_ring_create(size_t size, unsigned shift, uint64_t spare, const char *shard);

/* The segment then goes with its last mapping. */
void shared_ring_let_go(const struct ring_label *label);

/* These two do nothing unless the segment is that of the shard with this uid. The first adds the unread
 * entries, says if some were dropped for good, and gives false if memory ran out. */
typedef LIST(struct logged) logged_list;
bool shared_ring_read(int id, const char *uid, logged_list *entries, bool *has_dropped);
void shared_ring_remove(int id, const char *uid);

/* Frees what this user's dead processes have left, but for the unread entries of shards that still wait. */
void shared_rings_sweep(void);
