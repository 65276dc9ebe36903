/* Finds what cicc made of the probes in one function. device/probes.inc has their two spellings. */
#pragma once

#include "instrument/ptx/predicates.h"

/* At a place, if the guard holds, these probes of one word are set. A place is a block or, with no flow, a
 * statement. */
struct sure_mark {
  uint32_t place, word, bits;
  struct guard guard;
};

/* At a statement, probes of one word are set as a register says. */
struct value_mark {
  size_t statement;
  bool is_result; /* the register is read after the statement, and not before */
  uint32_t word;
  uint32_t groups[32]; /* each is a set of bits that are equal in `value` */
  unsigned group_count;
  struct span value;
  struct span pointer; /* if not empty, the mark counts only when this register equals `address` */
  uint32_t address;
};

struct marks {
  LIST(struct sure_mark) sure;
  LIST(struct value_mark) values;
  LIST(size_t) traces; /* every statement that must change or go before ptxas sees it */
};

bool may_have_marks(const struct ptx_function *function);

/* With no `flow` each mark stays just where it is. Fails if the optimiser made something of them that is not
 * understood. Free them also after a failure. */
bool marks_find(const struct ptx_function *function, const struct flow *flow, uint32_t probe_count,
                struct marks *marks);
void marks_free(struct marks *marks);

/* Whether it is the pseudo-instruction `cucov word, possible bits, bits`. */
bool is_marker(const struct ptx_statement *statement);
