#include "instrument/ptx_flow.h"

#include <stdlib.h>
#include <string.h>

#include "instrument/dominance.h"
#include "instrument/names.h"

struct flow_reader {
  const struct ptx_function *function;
  struct flow *flow;
  struct names labels; /* their statements, from 1 */
  LIST(struct graph_edge) edges;
};

static bool is_jump(const struct ptx_statement *statement) {
  return ptx_is(statement, "bra") || ptx_is(statement, "brx");
}

static bool has_label_nearby(const struct ptx_function *function, size_t jump) {
  const struct ptx_statement *statements = function->statements;
  struct span label = ptx_operand(&statements[jump], ptx_is(&statements[jump], "brx"));
  size_t at = jump;
  while (at && statements[at - 1].inline_asm == statements[jump].inline_asm) at--;
  for (; at < function->count && statements[at].inline_asm == statements[jump].inline_asm; at++)
    if (statements[at].kind == PTX_LABEL && statements[at].opcode.length == label.length &&
        !memcmp(statements[at].opcode.at, label.at, label.length))
      return true;
  return false;
}

bool flow_is_hidden(const struct ptx_function *function) {
  for (size_t i = 0; i < function->count; i++) {
    const struct ptx_statement *statement = &function->statements[i];
    if (!statement->inline_asm) continue;
    if (ptx_is(statement, "exit") || ptx_is(statement, "ret")) return true;
    if (is_jump(statement) && !has_label_nearby(function, i)) return true;
  }
  return false;
}

/* The compiler's own `exit` stands only where control cannot arrive. */
static bool ends_block(const struct ptx_statement *statement) {
  return !statement->inline_asm && (is_jump(statement) || ptx_is(statement, "ret") ||
                                    ptx_is(statement, "trap") || ptx_is(statement, "exit"));
}

/* A label belongs to the block of the next instruction. */
static void split_blocks(struct flow_reader *reader) {
  struct flow *flow = reader->flow;
  bool is_open = false;
  for (size_t i = 0; i < reader->function->count; i++) {
    const struct ptx_statement *statement = &reader->function->statements[i];
    if (statement->kind == PTX_LABEL && !statement->inline_asm) {
      *names_slot(&reader->labels, statement->opcode.at, statement->opcode.length) = (uint32_t)i + 1;
      /* A call's prototype has a label too, and nothing may come between it and the call. */
      is_open &= statement->scope != statement->whole.at;
    }
    if (statement->kind == PTX_INSTRUCTION && !is_open) {
      LIST_ADD(&flow->first_statement, i);
      is_open = true;
    }
    flow->block_of[i] = (uint32_t)flow->first_statement.count - is_open;
    if (ends_block(statement)) is_open = false;
  }
}

static uint32_t find_label(const struct flow_reader *reader, struct span label) {
  return label.length ? names_find(&reader->labels, label.at, label.length) : 0;
}

/* jump = "bra" label | "brx.idx" index "," table, where table ":" ".branchtargets" labels */
static bool add_jumps(struct flow_reader *reader, uint32_t block, const struct ptx_statement *jump) {
  struct span labels = jump->operands;
  if (ptx_is(jump, "brx")) {
    uint32_t table = find_label(reader, ptx_operand(jump, 1));
    if (!table || table == reader->function->count) return false;
    labels = reader->function->statements[table].operands;
  }
  for (struct span label; (label = ptx_next_word(&labels)).length;) {
    uint32_t found = find_label(reader, label);
    if (!found) return false;
    uint32_t to = reader->flow->block_of[found - 1];
    reader->flow->has_loop |= to <= block;
    LIST_ADD(&reader->edges, (struct graph_edge){block, to});
  }
  return true;
}

/* The node after the last block stands for having returned. */
static bool add_edges(struct flow_reader *reader) {
  uint32_t count = (uint32_t)reader->flow->first_statement.count;
  bool *falls_through = must_calloc(count + 1, sizeof *falls_through);
  bool followed = true;
  for (size_t i = 0; i < reader->function->count && followed; i++) {
    const struct ptx_statement *statement = &reader->function->statements[i];
    if (statement->kind != PTX_INSTRUCTION) continue;
    uint32_t block = reader->flow->block_of[i];
    falls_through[block] = !ends_block(statement) || statement->guard.length;
    if (ends_block(statement) && is_jump(statement)) followed = add_jumps(reader, block, statement);
    if (ptx_is(statement, "ret")) LIST_ADD(&reader->edges, (struct graph_edge){block, count});
  }
  for (uint32_t block = 0; block < count; block++)
    if (falls_through[block]) LIST_ADD(&reader->edges, (struct graph_edge){block, block + 1});
  free(falls_through);
  return followed;
}

static void find_leaders(struct flow *flow, struct graph_edge *edges, size_t edge_count) {
  uint32_t count = (uint32_t)flow->first_statement.count;
  flow->before = dominance_find(count + 1, edges, edge_count, 0);
  for (size_t i = 0; i < edge_count; i++) edges[i] = (struct graph_edge){edges[i].to, edges[i].from};
  flow->after = dominance_find(count + 1, edges, edge_count, count);
  flow->leader = must_calloc(count + 1, sizeof *flow->leader);
  memset(flow->leader, 0xFF, (count + 1) * sizeof *flow->leader);
  for (uint32_t i = 0; i < flow->before->reached; i++) {
    uint32_t block = flow->before->order[i];
    uint32_t above = flow->before->parent[block];
    if (flow->after->parent[block] != DOMINANCE_UNREACHED)
      flow->leader[block] = i && dominates(flow->after, block, above) ? flow->leader[above] : block;
  }
}

bool flow_read(const struct ptx_function *function, struct flow *flow) {
  *flow = (struct flow){.block_of = must_calloc(function->count + 1, sizeof *flow->block_of)};
  struct flow_reader reader = {.function = function, .flow = flow};
  split_blocks(&reader);
  bool followed = add_edges(&reader);
  if (followed) find_leaders(flow, reader.edges.items, reader.edges.count);
  names_free(&reader.labels);
  free(reader.edges.items);
  return followed;
}

void flow_free(struct flow *flow) {
  free(flow->block_of);
  free(flow->first_statement.items);
  free(flow->leader);
  dominance_free(flow->before);
  dominance_free(flow->after);
}

bool flow_implies(const struct flow *flow, uint32_t block, uint32_t implied) {
  return dominates(flow->before, implied, block) || dominates(flow->after, implied, block);
}
