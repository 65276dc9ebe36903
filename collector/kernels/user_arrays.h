/* What the kernels that watch a program's own arrays take, and what they report. */
#pragma once

#include <stdint.h>

/* The `bits` of the CUCOV_FENCE_WORD entry that follows MARK_SHARED. */
enum finding {
  FOUND_OVERLAP = 1,   /* the array had several users, so the changes are of no one launch */
  FOUND_BACKLOG = 2,   /* likewise, since launches ran with none of our kernels between them */
  FOUND_UNCHANGED = 4, /* an array without :isolate had set elements, which the launch may have set again */
  FOUND_INHERITED = 8, /* an array had such elements, and the test is not yet credited with them */
  FOUND_CLEARED = 16,  /* elements were cleared during a backlog, and others may have gone unseen */
};

enum {
  MAX_USER_COPIES = 32,
  /* The page of a channel's `struct cucov_control` has a uint32_t for each slot from here on. */
  SLOTS_OFFSET = 2048,
  MAX_SLOTS = 512,
  NO_SLOT = MAX_SLOTS,
};

/* A program's own array, in one module. */
struct user_copy {
  uint64_t address;
  uint32_t room; /* the offset in the state of what it held at the last look, then of what the test has set */
  uint32_t size, first_word;
  uint16_t bytes_a_word; /* 4 for :bits, 32 for :bytes */
  uint16_t is_isolated;
};

/* In device memory, one for each module. The first kernel to come fills it in, so that no launch has to wait
 * for a copy of ours. */
struct watch_state {
  uint64_t lock, stamp; /* held, and filled in, if they equal the visit's `stamp` */
  struct watch_users {
    uint32_t count;   /* launches and copies between their cucov_enter and cucov_leave */
    uint32_t batches; /* those of them that are USE_BATCH */
    uint32_t holder;  /* the ticket of the only user, for whom isolated arrays were cleared; or 0 */
    uint32_t first_interval, last_interval;
    uint32_t credited_interval; /* plus 1: whose elements are kept in each copy's room; or 0 */
  } users;
};

enum use_kind {
  USE_ALONE,  /* a launch, which gets the changes unless the arrays have another user */
  USE_SHARED, /* a launch that must find the arrays as they are, and gets nothing */
  USE_BATCH,  /* any number of those, in one stream */
  USE_WRITE,  /* a copy into the arrays during a batch: what it clears has been seen */
  USE_READ,   /* a copy, or the host, that must find isolated arrays as they are */
};

struct watch_arguments {
  uint64_t channel, state, stamp;
  uint32_t use, correlation, ticket, interval;
  uint32_t slot, progress; /* the slot's word becomes `progress` when the kernel has run */
  uint32_t copy_count;
  struct user_copy copies[MAX_USER_COPIES];
};
