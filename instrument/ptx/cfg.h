/* The control flow of one function, for threads that report. A failure that publishes counts as a return, and
 * paths that cannot return are left out. */
#pragma once

#include "instrument/ptx/dominators.h"
#include "instrument/ptx/parse.h"

#define FLOW_NEVER_RETURNS UINT32_MAX

/* What a statement does to its launch. */
enum failure {
  CANNOT_FAIL,
  CALL_MAY_FAIL,
  FAILS_IF_REACHED, /* it has a guard, or inline PTX may jump over it */
  FAILS,
};

/* A block that ends in a conditional branch is followed by an empty one for each of its two ways. */
enum block_kind { BLOCK_OF_CODE, BLOCK_IF_TAKEN, BLOCK_IF_NOT_TAKEN };

struct block {
  enum block_kind kind;
  size_t first, last;   /* its instructions; for an empty block, the branch */
  size_t first_edge;    /* its edges end where the next block's start */
  enum failure failure; /* at its end */
  bool may_precede_failure;
  uint32_t entrances;
  uint32_t loop_depth; /* at least 1 if it can run twice */
  uint32_t leader;     /* the first of the blocks that run if and only if it does, or FLOW_NEVER_RETURNS */
};

struct flow {
  uint32_t *block_of;        /* for each instruction */
  LIST(struct block) blocks; /* the last stands for having returned */
  LIST(struct graph_edge) edges;
  struct dominance *before, *after;
  bool has_loop;
};

/* Whether inline PTX leaves the function, or jumps out of its own statement, which the compiler cannot see.
 */
bool flow_is_hidden(const struct ptx_function *function);

/* `failures` has one for each statement, or is NULL. False at a jump that it cannot follow; free it also
 * then. */
bool flow_read(const struct ptx_function *function, const enum failure *failures, struct flow *flow);
void flow_free(struct flow *flow);

/* Whether a thread that runs `block` and returns has also run `implied`. */
bool flow_implies(const struct flow *flow, uint32_t block, uint32_t implied);

/* Whether every path to the later statement passes the earlier one. */
bool flow_always_precedes(const struct flow *flow, size_t earlier, size_t later);

/* Whether each run of `block` is followed by one of `next` before it runs again. It may err towards no. */
bool flow_is_always_followed(const struct flow *flow, uint32_t block, uint32_t next);

/* Where an empty block leads. */
uint32_t flow_successor(const struct flow *flow, uint32_t block);
