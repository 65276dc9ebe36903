/* Makes a unit's notes from a front end's lists and, on the device, from what became of each probe. */
#pragma once

#include "instrument/lower/lower.h"

struct listed_site {
  struct site site;
  /* Two probes, or NOTES_NO_PROBE. On the device the site counts only if the first has code. If the second
   * has code and the decision has none, it was folded at compile time. */
  uint32_t only_with, fold_witness;
  uint32_t first_probe; /* with a witness: of the two that tell whether the decision has code */
};

struct site_list {
  struct notes notes; /* all but what lowering finds; files that no site needs are left out */
  LIST(struct listed_site) sites;
  bool knows_kernels;        /* if not, a kernel is defined by the function that has its name */
  LIST(struct site) kernels; /* their definitions, each with the probe at its start or a cause */
};

/* Appends the blob and gives its id. False if there is nothing to note. `lowering` is NULL on the host, and
 * for device code without probes. */
bool build_notes(const struct site_list *list, const struct lowering *lowering, struct buffer *blob,
                 uint64_t *id);
