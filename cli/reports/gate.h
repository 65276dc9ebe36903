/* The gates of `report`, and why no gate must trust a run, whatever its numbers say. --allow-incomplete
 * accepts each such reason. */
#pragma once

#include "model/threshold.h"

/* It judges what narrowing has left, and complains of each reason that it finds. */
bool gate_trusts(const struct coverage *coverage);

struct minimum {
  const char *text; /* as it was given, or NULL */
  struct threshold threshold;
};

struct gate {
  struct minimum lines, branches, mcdc;
  bool allow_incomplete;
};

/* If so, it needs the files' levels. */
static inline bool gate_judges_decisions(const struct gate *gate) {
  return gate->branches.text || gate->mcdc.text;
}

static inline bool gate_is_set(const struct gate *gate) {
  return gate->lines.text || gate_judges_decisions(gate);
}

/* These complain too. `run_measured` says that some line was measured before a patch narrowed the run. */
bool gate_parse(struct gate *gate);
bool gate_passes(const struct gate *gate, const struct coverage *coverage, bool run_measured);
