/* The control flow of one function, for threads that return from it. A thread that traps reports nothing, so
 * paths that cannot return are left out. */
#pragma once

#include "instrument/ptx.h"

#define FLOW_NEVER_RETURNS UINT32_MAX

struct flow {
  uint32_t *block_of;           /* for each instruction */
  LIST(size_t) first_statement; /* for each block: its first instruction */
  /* For each block, the first of those that run if and only if it does; or FLOW_NEVER_RETURNS. */
  uint32_t *leader;
  struct dominance *before, *after;
  bool has_loop;
};

/* Whether inline PTX leaves the function, or jumps out of its own statement, which the compiler cannot see.
 */
bool flow_is_hidden(const struct ptx_function *function);

/* Fails on a jump that it cannot follow. Free it also after a failure. */
bool flow_read(const struct ptx_function *function, struct flow *flow);
void flow_free(struct flow *flow);

/* Whether a thread that runs `block` and returns has also run `implied`. */
bool flow_implies(const struct flow *flow, uint32_t block, uint32_t implied);
