#include "instrument/find/find_probes.h"

#include <stdlib.h>

#include "instrument/find/decompose.h"

/* A marker, or a store to the probe variable, before its value is known. */
struct store {
  struct value_mark mark;
  uint32_t possible;
};

struct finder {
  const struct flow *flow;
  struct ptx_values values;
  struct marks *marks;
  uint32_t probe_count;
  LIST(struct store) stores;
};

bool is_marker(const struct ptx_statement *statement) {
  return ptx_is(statement, "cucov");
}

bool may_have_marks(const struct ptx_function *function) {
  return span_holds((struct span){function->head.bytes, (size_t)(function->end - function->head.bytes)},
                    "cucov");
}

static bool add_store(struct finder *finder, struct value_mark mark, uint32_t possible) {
  if (mark.word >= (finder->probe_count + 31ULL) / 32) return false;
  if (mark.word == finder->probe_count / 32) possible &= (1U << finder->probe_count % 32) - 1;
  LIST_ADD(&finder->stores, (struct store){mark, possible});
  return true;
}

static bool read_marker(struct finder *finder, size_t index, const struct ptx_statement *statement) {
  struct value_mark mark = {.statement = index, .value = ptx_operand(statement, 2)};
  uint32_t possible = 0;
  return ptx_number(ptx_operand(statement, 0), &mark.word) &&
         ptx_number(ptx_operand(statement, 1), &possible) && add_store(finder, mark, possible);
}

/* The optimiser may have made one store of those in several arms, with an address that depends on the arm. */
static bool read_store(struct finder *finder, size_t index, const struct ptx_statement *statement) {
  struct known_bits addresses = values_of(&finder->values, ptx_operand(statement, 0));
  if (addresses.is_open || !addresses.count) return false;
  for (unsigned i = 0; i < addresses.count; i++) {
    uint32_t address = addresses.numbers[i];
    struct value_mark mark = {
        .statement = index, .word = address / PROBE_VARIABLE_STRIDE, .value = ptx_operand(statement, 1)};
    uint32_t offset = 0;
    if (addresses.count > 1) mark.pointer = split_address(ptx_operand(statement, 0), &offset);
    mark.address = address - offset;
    if (address % PROBE_VARIABLE_STRIDE || !add_store(finder, mark, UINT32_MAX)) return false;
  }
  return true;
}

static bool is_trace(const struct finder *finder, const struct ptx_statement *statement) {
  return is_marker(statement) || values_is_probe_access(&finder->values, statement) ||
         (ptx_is(statement, "cvta") && values_points_at_probes(&finder->values, ptx_operand(statement, 0))) ||
         (statement->kind == PTX_INSTRUCTION && span_holds(statement->operands, PROBE_VARIABLE));
}

static bool find_stores(struct finder *finder) {
  const struct ptx_function *function = finder->values.function;
  for (size_t i = 0; i < function->count; i++) {
    if (!is_trace(finder, &function->statements[i])) continue;
    LIST_ADD(&finder->marks->traces, i);
    if (ptx_is(&function->statements[i], "st"))
      values_want(&finder->values, ptx_operand(&function->statements[i], 0));
  }
  values_solve(&finder->values);
  for (size_t i = 0; i < finder->marks->traces.count; i++) {
    size_t index = finder->marks->traces.items[i];
    const struct ptx_statement *statement = &function->statements[index];
    if (is_marker(statement) && !read_marker(finder, index, statement)) return false;
    if (ptx_is(statement, "st") && !read_store(finder, index, statement)) return false;
  }
  return true;
}

/* The optimiser sinks stores, but a guard is best tested in the block that decides it. */
static uint32_t earliest_block(const struct flow *flow, const struct guard *guard, uint32_t block) {
  if (!guard->count || flow->blocks.items[block].leader == FLOW_NEVER_RETURNS) return block;
  uint32_t earliest = flow->block_of[guard->literals[guard->count - 1] / 2];
  for (uint32_t i = 0; i < guard->count; i++)
    if (!dominates(flow->before, flow->block_of[guard->literals[i] / 2], earliest)) return block;
  return flow_is_always_followed(flow, earliest, block) ? earliest : block;
}

/* Under the condition of its block's branch, a mark belongs on that way out. */
static void add_sure_mark(struct finder *finder, size_t statement, struct sure_mark mark) {
  const struct flow *flow = finder->flow;
  mark.place = flow ? earliest_block(flow, &mark.guard, flow->block_of[statement]) : (uint32_t)statement;
  const struct block *next = flow ? &flow->blocks.items[mark.place + 1] : NULL;
  uint32_t taken = 0;
  if (mark.guard.count && next && next->kind == BLOCK_IF_TAKEN &&
      literal_of(&finder->values, flow, finder->values.function->statements[next->first].guard, next->first,
                 &taken)) {
    mark.place += guard_has(&mark.guard, taken) + 2 * guard_has(&mark.guard, taken ^ 1);
    guard_remove(&mark.guard, taken);
    guard_remove(&mark.guard, taken ^ 1);
  }
  if (mark.bits) LIST_ADD(&finder->marks->sure, mark);
}

static int by_word(const void *left, const void *right) {
  const struct value_mark *a = &((const struct store *)left)->mark;
  const struct value_mark *b = &((const struct store *)right)->mark;
  if (a->word != b->word) return a->word < b->word ? -1 : 1;
  return (a->statement > b->statement) - (a->statement < b->statement);
}

/* Leaves in `stores` the values that could not be taken apart. A marker's may be shared with another's, which
 * has other possible bits, so only stores are followed round loops. */
static void take_stores_apart(struct finder *finder) {
  struct store *stores = finder->stores.items;
  size_t count = finder->stores.count;
  finder->stores.items = NULL;
  finder->stores.count = finder->stores.capacity = 0;
  qsort(stores, count, sizeof *stores, by_word);
  struct terms terms;
  terms_start(&finder->values, finder->flow, &terms);
  for (size_t i = 0; i < count; i++)
    if (!stores[i].mark.pointer.size &&
        !is_marker(&finder->values.function->statements[stores[i].mark.statement]))
      store_search_note_store(&terms.store_search, stores[i].mark.statement, stores[i].mark.word);
  for (const struct store *store = stores; store < stores + count; store++) {
    if (store->mark.pointer.size) {
      LIST_ADD(&finder->stores, *store);
      continue;
    }
    terms_of_store(&terms, store->mark.statement, store->mark.word, store->mark.value);
    for (size_t i = 0; i < terms.found.count; i++) {
      const struct term *term = &terms.found.items[i];
      struct value_mark rest = {term->statement, term->is_result, store->mark.word, .value = term->source};
      if (term->source.size) LIST_ADD(&finder->stores, (struct store){rest, store->possible});
      add_sure_mark(finder, term->statement,
                    (struct sure_mark){0, rest.word, term->bits & store->possible, term->guard});
    }
  }
  terms_free(&terms);
  free(stores);
}

static void add_value_mark(struct finder *finder, struct value_mark mark, uint32_t possible) {
  struct known_bits facts = values_of(&finder->values, mark.value);
  if (known_bits_are_empty(&facts)) facts = known_bits_of_anything();
  for (unsigned bit = 0; bit < 32; bit++) {
    uint32_t group = facts.like[bit] == bit ? known_bits_like(&facts, bit) & possible : 0;
    if (group) mark.groups[mark.group_count++] = group;
  }
  uint32_t always = known_bits_like(&facts, ALWAYS_SET) & possible;
  if (!mark.pointer.size)
    add_sure_mark(finder, mark.statement, (struct sure_mark){.word = mark.word, .bits = always});
  else if (always)
    mark.groups[mark.group_count++] = always;
  if (mark.group_count) LIST_ADD(&finder->marks->values, mark);
}

bool marks_find(const struct ptx_function *function, const struct flow *flow, uint32_t probe_count,
                struct marks *marks) {
  *marks = (struct marks){0};
  struct finder finder = {.flow = flow, .marks = marks, .probe_count = probe_count};
  bool understood = values_read(function, &finder.values) && find_stores(&finder);
  if (understood) {
    if (flow && finder.stores.count) take_stores_apart(&finder);
    for (size_t i = 0; i < finder.stores.count; i++)
      values_want(&finder.values, finder.stores.items[i].mark.value);
    values_solve(&finder.values);
    for (size_t i = 0; i < finder.stores.count; i++)
      add_value_mark(&finder, finder.stores.items[i].mark, finder.stores.items[i].possible);
  }
  free(finder.stores.items);
  values_free(&finder.values);
  return understood;
}

void marks_free(struct marks *marks) {
  free(marks->sure.items);
  free(marks->values.items);
  free(marks->traces.items);
}
