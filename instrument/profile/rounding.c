#include "instrument/profile/rounding.h"

#include "common/scoped.h"
#include "instrument/ptx/values.h"

/* How many operations back the factors of two products are told apart. */
enum { SHAPE_DEPTH = 3 };

static bool is_floating(const struct ptx_statement *statement) {
  return span_holds(statement->opcode, ".f") || span_holds(statement->opcode, ".bf");
}

/* A rounding mode forbids it. */
static bool may_be_fused(const struct ptx_statement *statement, const char *operation) {
  return ptx_is(statement, operation) && is_floating(statement) && !span_holds(statement->opcode, ".r");
}

static bool is_open_sum(const struct ptx_statement *statement) {
  return may_be_fused(statement, "add") || may_be_fused(statement, "sub");
}

/* Where the compiler makes a branch of one, it may fuse in each arm. */
static bool is_move(const struct ptx_statement *statement) {
  return ptx_is(statement, "mov") || ptx_is(statement, "neg") || ptx_is(statement, "selp");
}

/* Each register gets a set of 64 marks, from the instructions whose results may be moved into it. */
struct marks {
  const struct ptx_values *values;
  uint64_t *sets;
};
typedef uint64_t marker(const struct ptx_statement *statement, size_t result, const struct marks *earlier);

static uint64_t *set_of(const struct marks *marks, struct span name) {
  const struct ptx_register *found = values_register(marks->values, name);
  return &marks->sets[found ? found - marks->values->registers.items + 1 : 0];
}

static uint64_t marks_of(const struct marks *marks, const struct ptx_statement *statement, unsigned operand) {
  uint64_t all = 0;
  for (struct span rest = ptx_operand(statement, operand), name; (name = ptx_next_word(&rest)).size;)
    all |= *set_of(marks, name);
  return all;
}

static struct marks find_marks(const struct ptx_values *values, marker *mark, const struct marks *earlier) {
  struct marks marks = {values, must_calloc(values->registers.count + 1, sizeof *marks.sets)};
  for (bool changed = true; changed;) {
    changed = false;
    EACH(definition, &values->definitions) {
      const struct ptx_statement *at = definition->statement;
      struct span rest = ptx_operand(at, 0), name;
      for (size_t result = 0; (name = ptx_next_word(&rest)).size; result++) {
        uint64_t *set = set_of(&marks, name);
        if (set == marks.sets) continue;
        uint64_t more =
            is_move(at) ? marks_of(&marks, at, 1) | marks_of(&marks, at, 2) : mark(at, result, earlier);
        changed |= (more & ~*set) != 0;
        *set |= more;
      }
    }
  }
  return marks;
}

static uint64_t mark_product(const struct ptx_statement *statement, size_t result,
                             const struct marks *earlier) {
  (void)result, (void)earlier;
  return may_be_fused(statement, "mul");
}

/* The first two operands count in either order. Integer code differs too freely between compiles to count. */
static uint64_t hash_shape(const struct ptx_statement *statement, const struct marks *shapes) {
  uint64_t first = marks_of(shapes, statement, 1), second = marks_of(shapes, statement, 2);
  const uint64_t operands[] = {first + second, marks_of(shapes, statement, 3)};
  return hash_more(hash_span(statement->opcode), operands, sizeof operands);
}

/* From the type that ends an opcode like "ld.v2.f32". */
static size_t element_bytes(const struct ptx_statement *load) {
  const char *type = memrchr(load->opcode.bytes, '.', load->opcode.size);
  return type ? strtoul(type + strlen(".f"), NULL, 10) / 8 : 0;
}

static uint64_t mark_shape(const struct ptx_statement *statement, size_t result,
                           const struct marks *earlier) {
  uint64_t hash = 0;
  if (ptx_is(statement, "ld")) {
    uint32_t offset = 0;
    struct span base = split_address(ptx_operand(statement, 1), &offset);
    offset += (uint32_t)(result *
                         element_bytes(statement)); /* one compile may join loads that the other does not */
    hash = hash_more(span_starts_with(base, "%") ? 0 : hash_span(base), &offset, sizeof offset);
  } else if (is_floating(statement) && earlier) {
    hash = hash_shape(statement, earlier);
  }
  return 1ULL << hash % 61 | 1ULL << hash / 61 % 61;
}

static struct marks find_shapes(const struct ptx_values *values) {
  struct marks shapes = find_marks(values, mark_shape, NULL);
  for (int depth = 0; depth < SHAPE_DEPTH; depth++) {
    struct marks earlier = shapes;
    shapes = find_marks(values, mark_shape, &earlier);
    free(earlier.sets);
  }
  return shapes;
}

enum way { NO_PRODUCT, STRAIGHT, ROUNDABOUT /* past a label, a jump or a move */ };

static enum way way_to_operand(const struct marks *products, const struct ptx_statement *sum,
                               unsigned operand) {
  if (!marks_of(products, sum, operand)) return NO_PRODUCT;
  struct span name = ptx_operand(sum, operand);
  for (const struct ptx_statement *at = sum; at-- > products->values->function->statements;) {
    if (at->kind == PTX_LABEL || ptx_is_jump(at)) break;
    if (may_be_fused(at, "mul") && span_equal(ptx_operand(at, 0), name)) return STRAIGHT;
  }
  return ROUNDABOUT;
}

/* The ways by which rounded products reach an instruction that adds them, as a set. */
static unsigned ways_to_sum(const struct marks *products, const struct ptx_statement *at) {
  unsigned ways = 0;
  if (is_open_sum(at)) ways = 1U << way_to_operand(products, at, 1) | 1U << way_to_operand(products, at, 2);
  if (ptx_is(at, "fma")) ways = 1U << way_to_operand(products, at, 3);
  return ways & ~(1U << NO_PRODUCT);
}

/* Of two products that are added one is always rounded, so such a sum may stand more often in one body, as
 * when that is unrolled further. Each of the others may be fused in another copy, and so they are counted. */
static uint64_t hash_rounding(const struct ptx_values *values) {
  struct marks products = find_marks(values, mark_product, NULL), shapes = find_shapes(values);
  SCOPED(map_free) struct map seen = {0};
  uint64_t total = 0;
  for (size_t i = 0; i < values->function->count; i++) {
    const struct ptx_statement *at = &values->function->statements[i];
    unsigned ways = ways_to_sum(&products, at);
    if (!ways) continue;
    uint64_t hash = hash_more(hash_shape(at, &shapes), &ways, sizeof ways);
    if (is_open_sum(at) || ways != 1U << STRAIGHT || !map_get(&seen, hash)) total += hash;
    must(map_set(&seen, hash, true));
  }
  free(products.sets);
  free(shapes.sets);
  return total;
}

bool rounding_is_alike(const struct ptx_function *kernel, const struct ptx_function *twin) {
  SCOPED(values_free) struct ptx_values own = {0}, other = {0};
  return values_read(kernel, &own) && values_read(twin, &other) &&
         hash_rounding(&own) == hash_rounding(&other);
}

void rounding_pin(const struct ptx_function *function, struct splices *splices) {
  SCOPED(values_free) struct ptx_values values = {0};
  values_read(function, &values);
  struct marks products = find_marks(&values, mark_product, NULL);
  for (const struct ptx_statement *at = function->statements; at < function->statements + function->count;
       at++)
    if (is_open_sum(at) && ways_to_sum(&products, at) & 1U << ROUNDABOUT)
      buffer_add_text(splice_at(splices, at->opcode.bytes + strlen("add"), 0), ".rn");
  free(products.sets);
}
