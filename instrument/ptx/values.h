/* The values that a function's registers can hold, whatever the path taken. The variable that probes write
 * to is taken to lie at address 0 and to read as 0, as it will after lowering. */
#pragma once

#include "common/hash.h"
#include "common/map.h"
#include "instrument/base/snippets.h"
#include "instrument/ptx/known_bits.h"
#include "instrument/ptx/parse.h"

/* See device/probes.inc. */
#define PROBE_VARIABLE "__cucov_words"

struct ptx_register {
  uint32_t last_definition; /* from 1 */
  bool points_at_probes;
  struct known_bits *facts; /* NULL unless it is wanted */
};

struct ptx_definition {
  const struct ptx_statement *statement;
  uint32_t earlier; /* of the same register, from 1 */
};

struct ptx_values {
  const struct ptx_function *function;
  struct map numbers; /* of the registers, from 1 */
  LIST(struct ptx_register) registers;
  LIST(struct ptx_definition) definitions;
  LIST(uint32_t) wanted;
};

/* Fails if the probe variable's address goes where it cannot be followed. Free it also after a failure. */
bool values_read(const struct ptx_function *function, struct ptx_values *values);
void values_free(struct ptx_values *values);

/* NULL if the operand is no register that the function defines. */
struct ptx_register *values_register(const struct ptx_values *values, struct span operand);

/* Integer arithmetic on whole registers of 32 or 64 bits, of which the low 32 are followed. */
bool is_plain_arithmetic(const struct ptx_statement *statement);

bool values_points_at_probes(const struct ptx_values *values, struct span operand);

/* Whether the statement loads from the probe variable, or stores to it. */
bool values_is_probe_access(const struct ptx_values *values, const struct ptx_statement *statement);

/* Name every operand of interest, then solve, then ask. An operand may be an address like "[%r1+8]". */
void values_want(struct ptx_values *values, struct span operand);
void values_solve(struct ptx_values *values);
struct known_bits values_of(const struct ptx_values *values, struct span operand);

/* Splits "[base+offset]", or the same without brackets. */
struct span split_address(struct span operand, uint32_t *offset);
