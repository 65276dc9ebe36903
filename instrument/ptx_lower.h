/* Turns the probes in a unit's PTX into bits in registers, which each function publishes as it returns. It
 * takes two steps, since the coverage array is named after the notes, and the notes need the plan. */
#pragma once

#include "common/notes.h"
#include "instrument/ptx_plan.h"

struct lowering {
  const struct ptx *ptx;
  bool eager;
  bool has_hidden_flow;
  struct plan *plans;            /* for each function */
  LIST(struct meaning) meanings; /* of the unit's bits, ordered by probe */
  uint32_t word_count;
};

bool has_hidden_flow(const struct ptx *ptx);

/* Free the lowering also after a failure. */
bool lowering_plan(const struct ptx *ptx, uint32_t probe_count, bool eager, struct lowering *lowering,
                   struct error *error);
void lowering_free(struct lowering *lowering);

/* The module carries `notes` too, unless that is NULL. */
void lowering_write(const struct lowering *lowering, uint64_t id, const struct buffer *notes,
                    struct buffer *out);

/* The same PTX with no probes at all, which needs nearly the registers of a plain build. */
void lowering_write_bare(const struct lowering *lowering, struct buffer *out);
