/* Finds what cicc made of the probes in one function. device/probes.inc has their two spellings. */
#pragma once

#include "instrument/ptx.h"

/* One statement sets probes of one word: `sure` always, and others as `value` says. */
struct mark {
  size_t statement;
  uint32_t word, sure;
  uint32_t groups[32]; /* each is a set of bits that are equal in `value` */
  unsigned group_count;
  struct span value;
  struct span pointer; /* if not empty, the mark counts only when this register equals `address` */
  uint32_t address;
};

struct marks {
  LIST(struct mark) list; /* in the order of the text */
  LIST(size_t) traces;    /* every statement that must change or go before ptxas sees it */
};

/* Fails if the optimiser made something of them that is not understood. Free them also after a failure. */
bool marks_find(const struct ptx_function *function, uint32_t probe_count, struct marks *marks);
void marks_free(struct marks *marks);

/* Whether it is the pseudo-instruction `cucov word, possible bits, bits`. */
bool is_marker(const struct ptx_statement *statement);
