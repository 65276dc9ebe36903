/* What the kernels that watch a program's own arrays take, and what they report. */
#pragma once

#include <stdint.h>

/* The `bits` of the CUCOV_FENCE_WORD entry that follows MARK_SHARED. */
enum own_finding {
  FOUND_OVERLAP = 1,   /* the array had several users, so the changes are of no one launch */
  FOUND_BACKLOG = 2,   /* likewise, since launches ran with none of our kernels between them */
  FOUND_UNCHANGED = 4, /* an array without :isolate had set elements, which the launch may have set again */
  FOUND_INHERITED = 8, /* an array had such elements, and the test is not yet credited with them */
  FOUND_CLEARED = 16,  /* elements were cleared during a backlog, and others may have gone unseen */
};

enum {
  MAX_OWN_COPIES = 32,
  /* The page of a channel's `struct cucov_control` has a uint32_t for each lane from here on. */
  OWN_LANES_OFFSET = 2048,
  MAX_OWN_LANES = 512,
  NO_OWN_LANE = MAX_OWN_LANES,
};

/* A program's own array, in one module. */
struct own_copy {
  uint64_t address;
  uint32_t room; /* the offset in the state of what it held at the last look, then of what the test has set */
  uint32_t size, first_word;
  uint16_t bytes_a_word; /* 4 for :bits, 32 for :bytes */
  uint16_t is_isolated;
};

/* In device memory, one for each module. The first kernel to come fills it in, so that no launch has to wait
 * for a copy of ours. */
struct own_state {
  uint64_t lock, stamp; /* held, and filled in, if they equal the visit's `stamp` */
  struct own_users {
    uint32_t count;  /* launches and copies between their cucov_enter and cucov_leave */
    uint32_t spans;  /* those of them that are USE_SPAN */
    uint32_t holder; /* the ticket of the only user, for whom isolated arrays were cleared; or 0 */
    uint32_t first_turn, last_turn;
    uint32_t credited_turn; /* plus 1: whose elements are kept in each copy's room; or 0 */
  } users;
};

enum own_use {
  USE_ALONE,  /* a launch, which gets the changes unless the arrays have another user */
  USE_SHARED, /* a launch that must find the arrays as they are, and gets nothing */
  USE_SPAN,   /* any number of those, in one stream */
  USE_WRITE,  /* a copy into the arrays during a span: what it clears has been seen */
  USE_VISIT,  /* a copy, or the host, that must find isolated arrays as they are */
};

struct own_visit {
  uint64_t channel, state, stamp;
  uint32_t use, correlation, ticket, turn;
  uint32_t lane, progress; /* the lane's word becomes `progress` when the kernel has run */
  uint32_t copy_count;
  struct own_copy copies[MAX_OWN_COPIES];
};
