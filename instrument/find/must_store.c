#include "instrument/find/must_store.h"

#include <stdlib.h>

enum {
  MAX_HOLDERS = 16,
  VISITS_A_BLOCK = 3,
  MAX_STEPS = 50000, /* in one search, after which the answer is no */
};

/* What a statement does to registers, which are numbered from 1. */
struct transfer {
  uint32_t result, a, b;
  bool is_copy, needs_both;
  uint32_t stored_word; /* from 1; `a` is what is stored */
};

/* The registers that hold all of the value's bits. Forgetting one is safe. */
struct holding_registers {
  uint32_t count;
  uint32_t registers[MAX_HOLDERS];
};

struct block_visit {
  uint32_t search;
  struct holding_registers holders;
};

bool only_moves_bits(const struct ptx_statement *statement) {
  return (ptx_is(statement, "mov") || ptx_is(statement, "or") || ptx_is(statement, "selp")) &&
         is_plain_arithmetic(statement) && span_holds(statement->opcode, "32") && !statement->guard.size;
}

static uint32_t number_of(const struct ptx_values *values, const struct ptx_statement *statement,
                          unsigned operand) {
  struct span name = ptx_operand(statement, operand);
  const struct ptx_register *found = name.size && *name.bytes == '%' ? values_register(values, name) : NULL;
  return found ? (uint32_t)(found - values->registers.items) + 1 : 0;
}

/* A register that is also set as part of a vector could change unseen, so it never holds anything. */
static bool *find_unfit_registers(const struct ptx_values *values) {
  bool *unfit = must_calloc(values->registers.count + 1, sizeof *unfit);
  for (uint32_t number = 1; number <= values->registers.count; number++)
    for (uint32_t at = values->registers.items[number - 1].last_definition; at;
         at = values->definitions.items[at - 1].earlier)
      unfit[number] |= number_of(values, values->definitions.items[at - 1].statement, 0) != number;
  return unfit;
}

void store_search_start(const struct ptx_values *values, const struct flow *flow,
                        struct store_search *store_search) {
  const struct ptx_function *function = values->function;
  *store_search = (struct store_search){
      .flow = flow,
      .transfers = must_calloc(function->count + 1, sizeof(struct transfer)),
      .visits = must_calloc(flow->blocks.count * VISITS_A_BLOCK, sizeof(struct block_visit))};
  bool *unfit = find_unfit_registers(values);
  for (size_t i = 0; i < function->count; i++) {
    const struct ptx_statement *statement = &function->statements[i];
    struct transfer *transfer = &store_search->transfers[i];
    if (statement->kind != PTX_INSTRUCTION) continue;
    uint32_t result = number_of(values, statement, 0);
    transfer->result = unfit[result] ? 0 : result;
    if (!only_moves_bits(statement) && !ptx_is(statement, "st")) continue;
    transfer->a = number_of(values, statement, 1);
    if (unfit[transfer->a]) transfer->a = 0;
    transfer->b = number_of(values, statement, 2);
    transfer->needs_both = ptx_is(statement, "selp");
    transfer->is_copy = ptx_is(statement, "mov");
  }
  free(unfit);
}

void store_search_free(struct store_search *store_search) {
  free(store_search->transfers);
  free(store_search->visits);
  free(store_search->pending.items);
}

void store_search_note_store(struct store_search *store_search, size_t statement, uint32_t word) {
  store_search->transfers[statement].stored_word = word + 1;
}

static bool holds(const struct holding_registers *holders, uint32_t number) {
  for (uint32_t i = 0; i < holders->count; i++)
    if (holders->registers[i] == number) return true;
  return false;
}

static void apply(const struct transfer *transfer, struct holding_registers *holders) {
  bool a = holds(holders, transfer->a);
  bool b = holds(holders, transfer->b);
  bool passes_on = transfer->needs_both ? a && b : a || b;
  uint32_t kept = 0;
  for (uint32_t i = passes_on && holders->count == MAX_HOLDERS; i < holders->count; i++)
    if (holders->registers[i] != transfer->result) holders->registers[kept++] = holders->registers[i];
  holders->count = kept;
  if (passes_on) holders->registers[holders->count++] = transfer->result;
}

/* Where paths meet, only what holds on all of them holds. Those with nothing in common are followed apart. */
static void reach(struct store_search *store_search, uint32_t block,
                  const struct holding_registers *holders) {
  if (store_search->flow->blocks.items[block].leader == FLOW_NEVER_RETURNS) return;
  for (uint32_t number = block * VISITS_A_BLOCK;; number++) {
    struct block_visit *visit = &store_search->visits[number];
    struct holding_registers common = *holders;
    if (visit->search == store_search->search) {
      common.count = 0;
      for (uint32_t i = 0; i < visit->holders.count; i++)
        if (holds(holders, visit->holders.registers[i]))
          common.registers[common.count++] = visit->holders.registers[i];
      if (common.count == visit->holders.count) return;
      if (!common.count && (number + 1) % VISITS_A_BLOCK) continue;
    }
    *visit = (struct block_visit){store_search->search, common};
    LIST_ADD(&store_search->pending, number);
    return;
  }
}

/* False if the value is lost on this path. */
static bool pass_through(struct store_search *store_search, uint32_t number, size_t from,
                         struct holding_registers holders, uint32_t word) {
  const struct flow *flow = store_search->flow;
  const struct block *block = &flow->blocks.items[number];
  if (number + 1 == flow->blocks.count) return false;
  for (size_t at = from; at <= block->last && block->kind == BLOCK_OF_CODE; at++) {
    const struct transfer *transfer = &store_search->transfers[at];
    if (transfer->stored_word == word + 1 && holds(&holders, transfer->a)) return true;
    if (transfer->result) apply(transfer, &holders);
  }
  for (size_t edge = block->first_edge; edge < block[1].first_edge; edge++)
    reach(store_search, flow->edges.items[edge].to, &holders);
  return holders.count;
}

bool is_surely_stored(struct store_search *store_search, size_t statement, uint32_t word) {
  const struct transfer *made = &store_search->transfers[statement];
  if (!made->result) return false;
  struct holding_registers holders = {1, {made->result}};
  if (made->is_copy && made->a) holders.registers[holders.count++] = made->a;
  store_search->search++;
  store_search->pending.count = 0;
  bool sure =
      pass_through(store_search, store_search->flow->block_of[statement], statement + 1, holders, word);
  for (size_t next = 0, steps = 0; sure && next < store_search->pending.count; next++) {
    uint32_t visit = store_search->pending.items[next], number = visit / VISITS_A_BLOCK;
    const struct block *block = &store_search->flow->blocks.items[number];
    steps += block->last - block->first + 1;
    sure = steps < MAX_STEPS &&
           pass_through(store_search, number, block->first, store_search->visits[visit].holders, word);
  }
  return sure;
}
