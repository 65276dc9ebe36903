/* Describes a kernel's values by how they were computed, so that two compiles of it can be compared. */
#pragma once

#include "instrument/ptx/values.h"

/* Each register gets a set of 64 marks, from the instructions whose results may be moved into it. */
struct register_marks {
  const struct ptx_values *values;
  uint64_t *sets;
  bool marks_names; /* of what is no register: variables, special registers and floating constants */
};

/* Whether it is that floating operation, with no rounding mode to forbid it. */
bool may_be_fused(const struct ptx_statement *statement, const char *operation);

struct register_marks register_products(const struct ptx_values *values); /* not 0 for what may be fused */
struct register_marks register_shapes(const struct ptx_values *values); /* alike for what is computed alike */
struct register_marks register_uses(
    const struct ptx_values *values); /* the kinds of instruction that read it */
void register_marks_free(struct register_marks *marks);

uint64_t marks_of(const struct register_marks *marks, const struct ptx_statement *statement,
                  unsigned operand);

/* The first two operands count in either order. */
uint64_t shape_of_factors(const struct register_marks *shapes, const struct ptx_statement *statement);
uint64_t shape_of(const struct register_marks *shapes, const struct ptx_statement *statement);
