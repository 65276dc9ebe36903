#include "instrument/ptx/values.h"

#include <stdlib.h>
#include <string.h>

static const struct {
  const char *name;
  enum bit_operation operation;
} operations[] = {
    {"selp", BITS_EITHER},
    {"or", BITS_OR},
    {"and", BITS_AND},
    {"xor", BITS_XOR},
    {"add", BITS_ADD},
    {"sub", BITS_SUBTRACT},
    {"shl", BITS_SHIFT_LEFT},
    {"mul.lo", BITS_MULTIPLY},
    {"shr.u32", BITS_SHIFT_RIGHT},
    {"mul.wide", BITS_MULTIPLY},
    {"shr.s32", BITS_SHIFT_RIGHT_SIGNED},
};

struct span split_address(struct span operand, uint32_t *offset) {
  *offset = 0;
  if (operand.size > 2 && *operand.bytes == '[') operand = (struct span){operand.bytes + 1, operand.size - 2};
  const char *plus = operand.size ? memchr(operand.bytes, '+', operand.size) : NULL;
  if (!plus) return operand;
  size_t length = (size_t)(plus - operand.bytes);
  return ptx_number((struct span){plus + 1, operand.size - length - 1}, offset)
             ? (struct span){operand.bytes, length}
             : operand;
}

struct ptx_register *values_register(const struct ptx_values *values, struct span operand) {
  uint32_t offset = 0;
  struct span name = split_address(operand, &offset);
  uint32_t number = name.size ? (uint32_t)map_get(&values->numbers, hash_span(name)) : 0;
  return number ? &values->registers.items[number - 1] : NULL;
}

bool values_points_at_probes(const struct ptx_values *values, struct span operand) {
  const struct ptx_register *found = values_register(values, operand);
  uint32_t offset = 0;
  return found ? found->points_at_probes : span_is(split_address(operand, &offset), PROBE_VARIABLE);
}

static bool mentions_probes(const struct ptx_values *values, struct span operands) {
  for (struct span word; (word = ptx_next_word(&operands)).size;)
    if (values_points_at_probes(values, word)) return true;
  return false;
}

/* Whatever stands first is taken for a destination. Where it is none, that only loses knowledge. */
static void add_definitions(struct ptx_values *values, const struct ptx_statement *statement) {
  struct span destinations = ptx_operand(statement, 0);
  if (statement->kind != PTX_INSTRUCTION || !destinations.size || *destinations.bytes == '[') return;
  for (struct span name; (name = ptx_next_word(&destinations)).size;) {
    if (*name.bytes != '%') continue;
    uint64_t key = hash_span(name);
    if (!map_get(&values->numbers, key)) {
      LIST_ADD(&values->registers, (struct ptx_register){0});
      must(map_set(&values->numbers, key, (int64_t)values->registers.count));
    }
    struct ptx_register *defined = &values->registers.items[map_get(&values->numbers, key) - 1];
    LIST_ADD(&values->definitions, (struct ptx_definition){statement, defined->last_definition});
    defined->last_definition = (uint32_t)values->definitions.count;
  }
}

bool is_plain_arithmetic(const struct ptx_statement *statement) {
  struct span opcode = statement->opcode;
  return !statement->inline_asm && !span_holds(statement->operands, "{") && !span_holds(opcode, ".f") &&
         !span_holds(opcode, "16") && !span_holds(opcode, "8") && !span_holds(opcode, ".sat") &&
         !span_holds(opcode, ".pred");
}

static bool is_copy(const struct ptx_statement *statement) {
  return ptx_is(statement, "mov") || ptx_is(statement, "cvt");
}

/* Whether the result points at the probe variable if its sources, as now known, do. With `surely`, no other
 * pointer may be mixed in. */
static bool yields_probe_pointer(const struct ptx_values *values, const struct ptx_statement *statement,
                                 bool surely) {
  if (!is_plain_arithmetic(statement)) return false;
  bool first = values_points_at_probes(values, ptx_operand(statement, 1));
  bool second = values_points_at_probes(values, ptx_operand(statement, 2));
  if (is_copy(statement) || ptx_is(statement, "cvta")) return first;
  if (ptx_is(statement, "selp")) return surely ? first && second : first || second;
  return ptx_is(statement, "add") && first != second;
}

static void follow_probe_pointers(struct ptx_values *values) {
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t i = 0; i < values->definitions.count; i++) {
      const struct ptx_statement *statement = values->definitions.items[i].statement;
      struct ptx_register *defined = values_register(values, ptx_operand(statement, 0));
      if (defined && !defined->points_at_probes && yields_probe_pointer(values, statement, false))
        changed = defined->points_at_probes = true;
    }
  }
}

bool values_is_probe_access(const struct ptx_values *values, const struct ptx_statement *statement) {
  bool loads = ptx_is(statement, "ld");
  return (loads || ptx_is(statement, "st")) && values_points_at_probes(values, ptx_operand(statement, loads));
}

static bool is_understood(const struct ptx_values *values, const struct ptx_statement *statement) {
  if (statement->kind != PTX_INSTRUCTION || !mentions_probes(values, statement->operands)) return true;
  if (!values_is_probe_access(values, statement)) return yields_probe_pointer(values, statement, true);
  return is_plain_arithmetic(statement) && span_holds(statement->opcode, "32") && !statement->guard.size &&
         !mentions_probes(values, ptx_operand(statement, ptx_is(statement, "st")));
}

bool values_read(const struct ptx_function *function, struct ptx_values *values) {
  *values = (struct ptx_values){.function = function};
  for (size_t i = 0; i < function->count; i++) add_definitions(values, &function->statements[i]);
  follow_probe_pointers(values);
  for (size_t i = 0; i < function->count; i++)
    if (!is_understood(values, &function->statements[i])) return false;
  return true;
}

void values_free(struct ptx_values *values) {
  for (size_t i = 0; i < values->registers.count; i++) free(values->registers.items[i].facts);
  map_free(&values->numbers);
  free(values->registers.items);
  free(values->definitions.items);
  free(values->wanted.items);
}

void values_want(struct ptx_values *values, struct span operand) {
  struct ptx_register *wanted = values_register(values, operand);
  if (!wanted || wanted->facts) return;
  wanted->facts = must_calloc(1, sizeof *wanted->facts);
  LIST_ADD(&values->wanted, (uint32_t)(wanted - values->registers.items));
}

struct known_bits values_of(const struct ptx_values *values, struct span operand) {
  uint32_t offset = 0;
  uint32_t number = 0;
  struct span base = split_address(operand, &offset);
  if (ptx_number(base, &number) || span_is(base, PROBE_VARIABLE))
    return known_bits_of_number(number + offset);
  const struct ptx_register *found = values_register(values, base);
  if (!found || !found->facts) return known_bits_of_anything();
  struct known_bits added = known_bits_of_number(offset);
  return offset ? known_bits_combine(BITS_ADD, found->facts, &added) : *found->facts;
}

static struct known_bits source(struct ptx_values *values, const struct ptx_statement *statement,
                                unsigned index) {
  values_want(values, ptx_operand(statement, index));
  return values_of(values, ptx_operand(statement, index));
}

static struct known_bits low_half(struct known_bits facts) {
  struct known_bits mask = known_bits_of_number(UINT16_MAX);
  return known_bits_combine(BITS_AND, &facts, &mask);
}

/* The optimiser can make a bit as the product of 16-bit numbers. Nothing else reads what is known of those.
 */
static struct known_bits evaluate_narrow(struct ptx_values *values, const struct ptx_statement *statement) {
  bool selects = span_is(statement->opcode, "selp.u16") || span_is(statement->opcode, "selp.b16");
  if (statement->inline_asm || (!selects && !span_is(statement->opcode, "mul.wide.u16")))
    return known_bits_of_anything();
  struct known_bits a = low_half(source(values, statement, 1)), b = low_half(source(values, statement, 2));
  return known_bits_combine(selects ? BITS_EITHER : BITS_MULTIPLY, &a, &b);
}

static struct known_bits evaluate(struct ptx_values *values, const struct ptx_statement *statement) {
  if (values_is_probe_access(values, statement)) return known_bits_of_number(0);
  if (!is_plain_arithmetic(statement)) return evaluate_narrow(values, statement);
  if (is_copy(statement) || (ptx_is(statement, "cvta") && yields_probe_pointer(values, statement, true)))
    return source(values, statement, 1);
  if (ptx_is(statement, "not")) {
    struct known_bits a = source(values, statement, 1);
    struct known_bits all = known_bits_of_number(UINT32_MAX);
    return known_bits_combine(BITS_XOR, &a, &all);
  }
  for (size_t i = 0; i < LENGTH(operations); i++) {
    if (!ptx_is(statement, operations[i].name)) continue;
    struct known_bits a = source(values, statement, 1);
    struct known_bits b = source(values, statement, 2);
    return known_bits_combine(operations[i].operation, &a, &b);
  }
  return known_bits_of_anything();
}

static bool update(struct ptx_values *values, const struct ptx_register *updated) {
  bool changed = false;
  for (uint32_t at = updated->last_definition; at; at = values->definitions.items[at - 1].earlier) {
    struct known_bits facts = evaluate(values, values->definitions.items[at - 1].statement);
    changed |= known_bits_widen(updated->facts, &facts);
  }
  return changed;
}

void values_solve(struct ptx_values *values) {
  /* Evaluating a register makes its sources wanted, so the list grows as it is read. */
  for (size_t i = 0; i < values->wanted.count; i++)
    update(values, &values->registers.items[values->wanted.items[i]]);
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t i = 0; i < values->registers.count; i++)
      if (values->registers.items[i].facts) changed |= update(values, &values->registers.items[i]);
  }
}
