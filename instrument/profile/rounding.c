#include "instrument/profile/rounding.h"

#include "common/scoped.h"
#include "instrument/profile/shapes.h"

static bool is_open_sum(const struct ptx_statement *statement) {
  return may_be_fused(statement, "add") || may_be_fused(statement, "sub");
}

/* The multiply that gives the operand with no label, jump or move between; or NULL. */
static const struct ptx_statement *straight_product(const struct register_marks *products,
                                                    const struct ptx_statement *sum, unsigned operand) {
  if (!marks_of(products, sum, operand)) return NULL;
  struct span name = ptx_operand(sum, operand);
  for (const struct ptx_statement *at = sum; at-- > products->values->function->statements;) {
    if (at->kind == PTX_LABEL || ptx_is_jump(at)) break;
    if (may_be_fused(at, "mul") && span_equal(ptx_operand(at, 0), name)) return at;
  }
  return NULL;
}

enum way { NO_PRODUCT, STRAIGHT, ROUNDABOUT };

static enum way way_to_operand(const struct register_marks *products, const struct ptx_statement *sum,
                               unsigned operand) {
  if (!marks_of(products, sum, operand)) return NO_PRODUCT;
  return straight_product(products, sum, operand) ? STRAIGHT : ROUNDABOUT;
}

/* The ways by which rounded products reach an instruction that adds them, as a set. */
static unsigned ways_to_sum(const struct register_marks *products, const struct ptx_statement *at) {
  unsigned ways = 0;
  if (is_open_sum(at)) ways = 1U << way_to_operand(products, at, 1) | 1U << way_to_operand(products, at, 2);
  if (ptx_is(at, "fma")) ways = 1U << way_to_operand(products, at, 3);
  return ways & ~(1U << NO_PRODUCT);
}

struct body {
  struct register_marks products, shapes, uses;
};

/* Of two products that are added, a compiler fuses one by their order and their other uses, which a probe can
 * change. False if they look alike, so that a swap would not show. */
static bool hash_pair(const struct body *body, const struct ptx_statement *sum, uint64_t *hash) {
  bool is_open = is_open_sum(sum);
  const struct ptx_statement *first = is_open ? straight_product(&body->products, sum, 1) : sum;
  const struct ptx_statement *second = straight_product(&body->products, sum, is_open ? 2 : 3);
  if (!first || !second) return true;
  const uint64_t pair[] = {shape_of_factors(&body->shapes, first), shape_of_factors(&body->shapes, second),
                           is_open ? marks_of(&body->uses, first, 0) : 0, marks_of(&body->uses, second, 0)};
  *hash = hash_more(*hash, pair, sizeof pair);
  return pair[0] != pair[1];
}

/* Of two products that are added one is always rounded, so such a sum may stand more often in one body, as
 * when that is unrolled further. Each of the others may be fused in another copy, and so they are counted. */
static bool hash_rounding(const struct ptx_function *function, uint64_t *total) {
  SCOPED(values_free) struct ptx_values values = {0};
  if (!values_read(function, &values)) return false;
  struct body body = {register_products(&values), register_shapes(&values), register_uses(&values)};
  SCOPED(map_free) struct map seen = {0};
  bool is_clear = true;
  for (const struct ptx_statement *at = function->statements; at < function->statements + function->count;
       at++) {
    unsigned ways = ways_to_sum(&body.products, at);
    if (!ways) continue;
    uint64_t hash = hash_more(shape_of(&body.shapes, at), &ways, sizeof ways);
    is_clear &= hash_pair(&body, at, &hash);
    if (is_open_sum(at) || ways != 1U << STRAIGHT || !map_get(&seen, hash)) *total += hash;
    must(map_set(&seen, hash, true));
  }
  register_marks_free(&body.products);
  register_marks_free(&body.shapes);
  register_marks_free(&body.uses);
  return is_clear;
}

bool rounding_is_alike(const struct ptx_function *kernel, const struct ptx_function *twin) {
  uint64_t own = 0, other = 0;
  return hash_rounding(kernel, &own) && hash_rounding(twin, &other) && own == other;
}

void rounding_pin(const struct ptx_function *function, struct splices *splices) {
  SCOPED(values_free) struct ptx_values values = {0};
  values_read(function, &values);
  SCOPED(register_marks_free) struct register_marks products = register_products(&values);
  for (const struct ptx_statement *at = function->statements; at < function->statements + function->count;
       at++)
    if (is_open_sum(at) && ways_to_sum(&products, at) & 1U << ROUNDABOUT)
      buffer_add_text(splice_at(splices, at->opcode.bytes + strlen("add"), 0), ".rn");
}
