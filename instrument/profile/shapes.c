#include "instrument/profile/shapes.h"

#include <ctype.h>

#include "common/scoped.h"

/* How many floating operations and loads back two values are told apart. */
enum { SHAPE_DEPTH = 4 };

static bool is_floating(const struct ptx_statement *statement) {
  return span_holds(statement->opcode, ".f") || span_holds(statement->opcode, ".bf");
}

bool may_be_fused(const struct ptx_statement *statement, const char *operation) {
  return ptx_is(statement, operation) && is_floating(statement) && !span_holds(statement->opcode, ".r");
}

/* Where the compiler makes a branch of one, it may fuse in each arm. */
static bool is_move(const struct ptx_statement *statement) {
  return ptx_is(statement, "mov") || ptx_is(statement, "neg") || ptx_is(statement, "selp");
}

static uint64_t marks_for(uint64_t hash) {
  return 1ULL << hash % 61 | 1ULL << hash / 61 % 61;
}

static struct register_marks no_marks(const struct ptx_values *values, bool marks_names) {
  return (struct register_marks){values, must_calloc(values->registers.count + 1, sizeof(uint64_t)),
                                 marks_names};
}

void register_marks_free(struct register_marks *marks) {
  free(marks->sets);
}

static uint64_t *set_of(const struct register_marks *marks, struct span name) {
  const struct ptx_register *found = values_register(marks->values, name);
  return found ? &marks->sets[found - marks->values->registers.items] : NULL;
}

static bool is_integer(struct span word) {
  return isdigit((unsigned char)*word.bytes) && !span_starts_with(word, "0f") &&
         !span_starts_with(word, "0d");
}

uint64_t marks_of(const struct register_marks *marks, const struct ptx_statement *statement,
                  unsigned operand) {
  uint64_t all = 0;
  for (struct span rest = ptx_operand(statement, operand), name; (name = ptx_next_word(&rest)).size;) {
    const uint64_t *set = set_of(marks, name);
    if (set)
      all |= *set;
    else if (marks->marks_names && !is_integer(name))
      all |= marks_for(hash_span(name));
  }
  return all;
}

/* `marks` are still growing. `earlier` are those of the round before, if there are rounds. */
typedef uint64_t marker(const struct ptx_statement *statement, size_t result,
                        const struct register_marks *marks, const struct register_marks *earlier);

static struct register_marks spread(struct register_marks marks, marker *mark,
                                    const struct register_marks *earlier) {
  for (bool changed = true; changed;) {
    changed = false;
    EACH(definition, &marks.values->definitions) {
      const struct ptx_statement *at = definition->statement;
      struct span rest = ptx_operand(at, 0), name;
      for (size_t result = 0; (name = ptx_next_word(&rest)).size; result++) {
        uint64_t *set = set_of(&marks, name);
        if (!set) continue;
        uint64_t more = is_move(at) ? marks_of(&marks, at, 1) | marks_of(&marks, at, 2)
                                    : mark(at, result, &marks, earlier);
        changed |= (more & ~*set) != 0;
        *set |= more;
      }
    }
  }
  return marks;
}

static uint64_t mark_product(const struct ptx_statement *statement, size_t result,
                             const struct register_marks *marks, const struct register_marks *earlier) {
  (void)result, (void)marks, (void)earlier;
  return may_be_fused(statement, "mul");
}

struct register_marks register_products(const struct ptx_values *values) {
  return spread(no_marks(values, false), mark_product, NULL);
}

uint64_t shape_of_factors(const struct register_marks *shapes, const struct ptx_statement *statement) {
  return marks_of(shapes, statement, 1) + marks_of(shapes, statement, 2);
}

uint64_t shape_of(const struct register_marks *shapes, const struct ptx_statement *statement) {
  const uint64_t operands[] = {shape_of_factors(shapes, statement), marks_of(shapes, statement, 3)};
  return hash_more(hash_span(statement->opcode), operands, sizeof operands);
}

/* By bytes, since one compile may join loads that the other does not. */
static uint64_t shape_of_load(const struct ptx_statement *load, size_t result,
                              const struct register_marks *earlier) {
  const char *type = memrchr(load->opcode.bytes, '.', load->opcode.size); /* as in "ld.v2.f32" */
  size_t element_bytes = type ? strtoul(type + strlen(".f"), NULL, 10) / 8 : 0;
  uint32_t offset = 0;
  split_address(ptx_operand(load, 1), &offset);
  const uint64_t place[] = {marks_of(earlier, load, 1), (uint32_t)(offset + result * element_bytes)};
  return hash_bytes(place, sizeof place);
}

/* Integer code differs too freely between compiles, so only what it started from counts. */
static uint64_t mark_shape(const struct ptx_statement *statement, size_t result,
                           const struct register_marks *marks, const struct register_marks *earlier) {
  if (ptx_is(statement, "ld")) return marks_for(shape_of_load(statement, result, earlier));
  if (is_floating(statement)) return marks_for(shape_of(earlier, statement));
  return marks_of(marks, statement, 1) | marks_of(marks, statement, 2) | marks_of(marks, statement, 3);
}

struct register_marks register_shapes(const struct ptx_values *values) {
  struct register_marks shapes = no_marks(values, true);
  for (int depth = 0; depth <= SHAPE_DEPTH; depth++) {
    SCOPED(register_marks_free) struct register_marks earlier = shapes;
    shapes = spread(no_marks(values, true), mark_shape, &earlier);
  }
  return shapes;
}

struct register_marks register_uses(const struct ptx_values *values) {
  struct register_marks uses = no_marks(values, false);
  const struct ptx_function *function = values->function;
  for (const struct ptx_statement *at = function->statements; at < function->statements + function->count;
       at++) {
    if (at->kind != PTX_INSTRUCTION) continue;
    const char *dot = memchr(at->opcode.bytes, '.', at->opcode.size);
    uint64_t kind = is_move(at) || !dot ? 0 : hash_span(span_between(at->opcode.bytes, dot));
    struct span rest = at->operands;
    ptx_next_operand(&rest);
    for (struct span name; (name = ptx_next_word(&rest)).size;)
      if (set_of(&uses, name)) *set_of(&uses, name) |= marks_for(kind);
  }
  return uses;
}
