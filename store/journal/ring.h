/* The reading end of a launch log; device/layout.h describes the writing end. One thread reads at a time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "device/layout.h"

struct ring {
  struct cucov_entry *entries;
  struct cucov_control *control;
  unsigned shift;
  uint64_t spare;   /* the most threads that can be writing at once */
  uint64_t tail;    /* all before it has been read */
  uint64_t cursor;  /* of the present pass */
  uint64_t horizon; /* where that pass may stop: the entry before it is known to be written */
};

struct logged {
  uint64_t position, who;
  uint32_t word, bits;
};

/* The first value of `limit`, on both sides. */
uint64_t ring_capacity(const struct ring *ring);

/* Starts a pass over what has arrived. A writer may stall or die after it has taken its place, which leaves a
 * hole. A pass stops at the first one, unless it is `thorough`, which costs a look at megabytes. */
void ring_begin(struct ring *ring, bool thorough);

/* Gives 0 when the pass is over. Later passes give an entry again until it is released, which can wait until
 * it is safe from a kill. */
size_t ring_read(struct ring *ring, struct logged *entries, size_t room);
void ring_release(struct ring *ring, const struct logged *entries, size_t count);

/* Changes whenever an entry is dropped. */
uint64_t ring_drops(const struct ring *ring);
