/* Runs one thread through a small part of PTX, as an oracle for lowering. Stores to shared memory are ORs and
 * loads give 0, which is what the probe variable means. It stops at `ret`, `trap` or a flush. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "common/hash.h"
#include "common/map.h"
#include "instrument/lower/flush.h"
#include "instrument/ptx/values.h"

enum { MACHINE_WORDS = 4, MACHINE_REGISTERS = 4096 };

struct machine {
  struct map numbers;
  uint32_t registers[MACHINE_REGISTERS];
  bool is_set[MACHINE_REGISTERS];
  bool used_unset; /* in a store or a branch, so that the run means nothing */
  uint32_t words[MACHINE_WORDS];
  uint32_t input; /* each read of %clock gives the next number of its sequence */
  bool reported;  /* it returned or trapped */
};

static inline uint32_t next_random(uint32_t *state) {
  *state = *state * 1664525 + 1013904223;
  return *state >> 12;
}

static inline uint32_t *machine_register(struct machine *machine, struct span name) {
  uint64_t key = hash_span(name);
  if (!map_get(&machine->numbers, key)) map_set(&machine->numbers, key, (int64_t)machine->numbers.count + 1);
  return &machine->registers[map_get(&machine->numbers, key) % MACHINE_REGISTERS];
}

static inline uint32_t machine_read(struct machine *machine, struct span operand) {
  uint32_t offset = 0;
  uint32_t number = 0;
  struct span base = split_address(operand, &offset);
  if (!base.size || ptx_number(base, &number) || span_is(base, PROBE_VARIABLE)) return number + offset;
  return span_is(base, "%clock") ? next_random(&machine->input) : *machine_register(machine, base) + offset;
}

static inline bool machine_knows(struct machine *machine, struct span operand) {
  struct span name = ptx_next_word(&operand);
  return !span_holds(name, "%") || span_is(name, "%clock") ||
         machine->is_set[machine_register(machine, name) - machine->registers];
}

static inline uint32_t machine_calculate(const struct ptx_statement *statement, uint32_t a, uint32_t b,
                                         uint32_t c) {
  if (ptx_is(statement, "mov")) return a;
  if (ptx_is(statement, "ld")) return 0;
  if (ptx_is(statement, "or")) return a | b;
  if (ptx_is(statement, "and")) return a & b;
  if (ptx_is(statement, "xor")) return a ^ b;
  if (ptx_is(statement, "add")) return a + b;
  if (ptx_is(statement, "shl")) return a << b % 32;
  if (ptx_is(statement, "shr")) return a >> b % 32;
  if (ptx_is(statement, "shf")) return a << c | a >> (32 - c);
  if (ptx_is(statement, "not")) return !a;
  if (ptx_is(statement, "selp")) return c ? a : b;
  if (ptx_is(statement, "setp.eq")) return a == b;
  if (ptx_is(statement, "setp.ne")) return a != b;
  abort();
}

static inline size_t machine_find_label(const struct ptx_function *function, struct span label) {
  for (size_t at = 0; at < function->count; at++) {
    struct span name = function->statements[at].opcode;
    if (function->statements[at].kind == PTX_LABEL && name.size == label.size &&
        !memcmp(name.bytes, label.bytes, name.size))
      return at;
  }
  abort();
}

/* A thread that is still going after `max_inputs` reads reports nothing. */
static inline void machine_run(struct machine *machine, const struct ptx_function *function,
                               unsigned max_inputs) {
  for (size_t at = 0; at < function->count && max_inputs; at++) {
    const struct ptx_statement *statement = &function->statements[at];
    struct span guard = statement->guard;
    if (statement->kind == PTX_LABEL &&
        (span_is(statement->opcode, FLUSH_LABEL) || span_is(statement->opcode, FLUSH_LIGHT_LABEL) ||
         span_is(statement->opcode, FLUSH_TRAP_LABEL)))
      break;
    if (statement->kind != PTX_INSTRUCTION || ptx_is(statement, "ld.global")) continue;
    if (statement->scope != statement->whole.bytes) continue; /* a gate */
    machine->used_unset |= !machine_knows(machine, guard);
    if (guard.size && !*machine_register(machine, ptx_next_word(&guard)) != span_holds(statement->guard, "!"))
      continue;
    if (ptx_is(statement, "trap") || ptx_is(statement, "ret")) break;
    max_inputs -= span_holds(statement->operands, "%clock");
    struct span first = ptx_operand(statement, 0);
    if (ptx_is(statement, "bra")) {
      at = machine_find_label(function, first) - 1;
      continue;
    }
    uint32_t a = machine_read(machine, ptx_operand(statement, 1));
    uint32_t b = machine_read(machine, ptx_operand(statement, 2));
    uint32_t c = machine_read(machine, ptx_operand(statement, 3));
    bool is_known = machine_knows(machine, ptx_operand(statement, 3));
    for (unsigned i = 1; i <= 2; i++)
      if (!ptx_is(statement, "selp") || (i == 1) == (c != 0))
        is_known &= machine_knows(machine, ptx_operand(statement, i));
    if (ptx_is(statement, "st")) {
      machine->words[machine_read(machine, first) / PROBE_VARIABLE_STRIDE] |= a;
      machine->used_unset |= !is_known || !machine_knows(machine, first);
      continue;
    }
    uint32_t *result = machine_register(machine, first);
    *result = machine_calculate(statement, a, b, c);
    machine->is_set[result - machine->registers] = is_known;
  }
  machine->reported = max_inputs;
}
