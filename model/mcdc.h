/* An item of MC/DC is one value of an operand, and its text is an assignment that shows the value: T, F or
 * "-" for each operand of the decision. What counts is the operand, which both values must cover. */
#pragma once

#include "model/coverage.h"

static inline uint32_t mcdc_operand(const struct item *item) {
  return item->outcome / 2;
}

static inline bool mcdc_value(const struct item *item) {
  return item->outcome % 2 == 0;
}

/* All items of its decision, by their outcomes. Empty unless `around` has them all. */
struct items mcdc_decision(struct items around, const struct item *item);

/* Takes the next decision that narrowing has left off `rest`, or is false. */
bool mcdc_next_decision(struct items *rest, struct items *decision);

/* Of the operand that this is the true value of. */
struct result mcdc_operand_result(const struct item *item, int side);
