/* Conditions on a function's predicates. */
#pragma once

#include "instrument/ptx/cfg.h"
#include "instrument/ptx/values.h"

enum { GUARD_MAX_LITERALS = 4 };

/* A literal is twice the index of the only statement that sets a predicate, plus 1 if it is negated. One that
 * is set in several places, as by && or ||, is known by a `selp` that reads it. A guard holds if all its
 * literals do. They are in rising order. */
struct guard {
  uint32_t count;
  uint32_t literals[GUARD_MAX_LITERALS];
};

/* The index of the only statement that sets the register, if that always comes before the statement `user`.
 * The register then still holds at `user`, and wherever that leads, what it was set to. */
bool find_only_definition(const struct ptx_values *values, const struct flow *flow, struct span name,
                          size_t user, size_t *definition);

/* The literal for a predicate like "%p1" or "@!%p1", as read by the statement `user`. */
bool literal_of(const struct ptx_values *values, const struct flow *flow, struct span predicate, size_t user,
                uint32_t *literal);

bool guard_has(const struct guard *guard, uint32_t literal);
bool guard_add(struct guard *guard, uint32_t literal); /* false if it is full */
void guard_remove(struct guard *guard, uint32_t literal);

/* Whether `weaker` holds whenever `stronger` does. */
bool guard_implies(const struct guard *stronger, const struct guard *weaker);

int guard_compare(const struct guard *a, const struct guard *b);
