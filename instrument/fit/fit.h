/* Makes code with probes fit wherever the plain build fits: in registers, on the stack and in shared memory.
 * It chooses each function's cap and way to flush, and names those that cannot keep their probes. */
#pragma once

#include "instrument/fit/baseline.h"
#include "instrument/fit/caps.h"
#include "instrument/fit/stack_rules.h"

/* The arrays have an entry for each function. */
struct fit {
  struct lowering *lowering;
  const struct targets *targets;
  struct baseline *baseline;
  struct call_graph graph;
  struct caps caps;
  enum stack_rule *rules;
  enum flush_style *styles;
  bool *has_changed; /* its registers may not be those of the plain build */
  bool *is_capped;
  const char **causes; /* why it must lose its probes, or NULL */
};

/* It may plan the lowering afresh. Free it also after a failure, and not before the lowering's last use. */
bool fit_find(struct lowering *lowering, const struct targets *targets, struct baseline *baseline,
              struct fit *fit, struct error *error);
void fit_free(struct fit *fit);

/* Like lowering_write, with the caps for a target's cubin or for CAPS_FOR_DRIVER. A fit that is {0} but for
 * its lowering has none. */
void fit_write(const struct fit *fit, size_t target, uint64_t id, const struct buffer *notes,
               struct buffer *out);
