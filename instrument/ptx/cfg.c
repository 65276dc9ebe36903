#include "instrument/ptx/cfg.h"

#include <stdlib.h>
#include <string.h>

#include "common/hash.h"
#include "common/map.h"

struct flow_reader {
  const struct ptx_function *function;
  const enum failure *failures;
  struct flow *flow;
  struct map labels; /* their statements, from 1 */
};

static bool has_label_nearby(const struct ptx_function *function, size_t jump) {
  const struct ptx_statement *statements = function->statements;
  struct span label = ptx_operand(&statements[jump], ptx_is(&statements[jump], "brx"));
  size_t at = jump;
  while (at && statements[at - 1].inline_asm == statements[jump].inline_asm) at--;
  for (; at < function->count && statements[at].inline_asm == statements[jump].inline_asm; at++)
    if (statements[at].kind == PTX_LABEL && statements[at].opcode.size == label.size &&
        !memcmp(statements[at].opcode.bytes, label.bytes, label.size))
      return true;
  return false;
}

bool flow_is_hidden(const struct ptx_function *function) {
  for (size_t i = 0; i < function->count; i++) {
    const struct ptx_statement *statement = &function->statements[i];
    if (!statement->inline_asm) continue;
    if (ptx_is(statement, "exit") || ptx_is(statement, "ret")) return true;
    if (ptx_is_jump(statement) && !has_label_nearby(function, i)) return true;
  }
  return false;
}

/* The compiler's own `exit` stands only where control cannot arrive. */
static bool ends_block(const struct ptx_statement *statement) {
  return !statement->inline_asm && (ptx_is_jump(statement) || ptx_is(statement, "ret") ||
                                    ptx_is(statement, "trap") || ptx_is(statement, "exit"));
}

static void add_block(struct flow *flow, enum block_kind kind, size_t statement) {
  LIST_ADD(&flow->blocks, (struct block){kind, statement, statement, .leader = FLOW_NEVER_RETURNS});
}

/* Nothing may be put into a call's sequence, or where inline PTX may jump over it. */
static bool is_tied_to_next(const struct ptx_function *function, size_t at) {
  const struct ptx_statement *statement = &function->statements[at];
  if (at + 1 == function->count) return false;
  return statement->inline_asm ? statement[1].inline_asm == statement->inline_asm
                               : statement[1].scope == statement->scope;
}

/* A label belongs to the block of the next instruction. */
static void split_blocks(struct flow_reader *reader) {
  struct flow *flow = reader->flow;
  bool is_open = false;
  for (size_t i = 0; i < reader->function->count; i++) {
    const struct ptx_statement *statement = &reader->function->statements[i];
    if (statement->kind == PTX_LABEL && !statement->inline_asm) {
      must(map_set(&reader->labels, hash_span(statement->opcode), (int64_t)i + 1));
      /* A call's prototype has a label too, and nothing may come between it and the call. */
      is_open &= statement->scope != statement->whole.bytes;
    }
    if (statement->kind == PTX_INSTRUCTION) {
      if (!is_open) add_block(flow, BLOCK_OF_CODE, i);
      flow->blocks.items[flow->blocks.count - 1].last = i;
      is_open = true;
    }
    flow->block_of[i] = (uint32_t)flow->blocks.count - is_open;
    struct block *block = is_open ? &flow->blocks.items[flow->blocks.count - 1] : NULL;
    if (block && reader->failures && reader->failures[i] > block->failure)
      block->failure = reader->failures[i];
    if (block && block->failure && !is_tied_to_next(reader->function, i)) is_open = false;
    if (!ends_block(statement)) continue;
    is_open = false;
    if (!ptx_is(statement, "bra") || !statement->guard.size) continue;
    add_block(flow, BLOCK_IF_TAKEN, i);
    add_block(flow, BLOCK_IF_NOT_TAKEN, i);
  }
  add_block(flow, BLOCK_OF_CODE, reader->function->count);
}

static void add_edge(struct flow *flow, uint32_t from, uint32_t to) {
  LIST_ADD(&flow->edges, (struct graph_edge){from, to});
  flow->blocks.items[to].entrances++;
}

static uint32_t find_label(const struct flow_reader *reader, struct span label) {
  return label.size ? (uint32_t)map_get(&reader->labels, hash_span(label)) : 0;
}

/* jump = "bra" label | "brx.idx" index "," table, where table ":" ".branchtargets" labels */
static bool add_jumps(struct flow_reader *reader, uint32_t block, const struct ptx_statement *jump) {
  struct span labels = jump->operands;
  if (ptx_is(jump, "brx")) {
    uint32_t table = find_label(reader, ptx_operand(jump, 1));
    if (!table || table == reader->function->count) return false;
    labels = reader->function->statements[table].operands;
  }
  size_t known = reader->flow->edges.count;
  for (struct span label; (label = ptx_next_word(&labels)).size;) {
    uint32_t found = find_label(reader, label);
    if (!found) return false;
    add_edge(reader->flow, block, reader->flow->block_of[found - 1]);
  }
  return reader->flow->edges.count > known;
}

static bool add_edges(struct flow_reader *reader) {
  struct flow *flow = reader->flow;
  uint32_t returned = (uint32_t)flow->blocks.count - 1;
  for (uint32_t at = 0; at < returned; at++) {
    struct block *block = &flow->blocks.items[at];
    const struct ptx_statement *last = &reader->function->statements[block->last];
    block->first_edge = flow->edges.count;
    if (block[1].kind == BLOCK_IF_TAKEN) {
      add_edge(flow, at, at + 1);
      add_edge(flow, at, at + 2);
      continue;
    }
    if (block->kind != BLOCK_IF_NOT_TAKEN && ends_block(last) && ptx_is_jump(last) &&
        !add_jumps(reader, at, last))
      return false;
    if (block->failure || ptx_is(last, "ret")) add_edge(flow, at, returned);
    if (block->failure == FAILS) continue;
    if (block->kind != BLOCK_IF_TAKEN && (!ends_block(last) || last->guard.size)) add_edge(flow, at, at + 1);
  }
  flow->blocks.items[returned].first_edge = flow->edges.count;
  return true;
}

/* Every block on a cycle lies between the ends of some jump backwards. */
static void find_loops(struct flow *flow) {
  for (size_t i = 0; i < flow->edges.count; i++) {
    struct graph_edge edge = flow->edges.items[i];
    if (edge.to > edge.from) continue;
    flow->has_loop = true;
    flow->blocks.items[edge.to].loop_depth++;
    flow->blocks.items[edge.from + 1].loop_depth--;
  }
  for (size_t i = 1; i < flow->blocks.count; i++)
    flow->blocks.items[i].loop_depth += flow->blocks.items[i - 1].loop_depth;
}

static void find_leaders(struct flow *flow) {
  uint32_t count = (uint32_t)flow->blocks.count;
  struct graph_edge *reversed = must_calloc(flow->edges.count + 1, sizeof *reversed);
  for (size_t i = 0; i < flow->edges.count; i++)
    reversed[i] = (struct graph_edge){flow->edges.items[i].to, flow->edges.items[i].from};
  flow->before = dominance_find(count, flow->edges.items, flow->edges.count, 0);
  flow->after = dominance_find(count, reversed, flow->edges.count, count - 1);
  free(reversed);
  for (uint32_t i = 0; i < flow->before->reached; i++) {
    uint32_t block = flow->before->order[i];
    uint32_t above = flow->before->parent[block];
    if (flow->after->parent[block] != DOMINANCE_UNREACHED)
      flow->blocks.items[block].leader =
          i && dominates(flow->after, block, above) ? flow->blocks.items[above].leader : block;
  }
}

static void find_ways_to_failures(struct flow *flow) {
  EACH(block, &flow->blocks) block->may_precede_failure = block->failure;
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t i = flow->edges.count; i--;) {
      bool *from = &flow->blocks.items[flow->edges.items[i].from].may_precede_failure;
      if (!*from && flow->blocks.items[flow->edges.items[i].to].may_precede_failure) changed = *from = true;
    }
  }
}

bool flow_read(const struct ptx_function *function, const enum failure *failures, struct flow *flow) {
  *flow = (struct flow){.block_of = must_calloc(function->count + 1, sizeof *flow->block_of)};
  struct flow_reader reader = {.function = function, .failures = failures, .flow = flow};
  split_blocks(&reader);
  bool followed = add_edges(&reader);
  map_free(&reader.labels);
  if (!followed) return false;
  find_loops(flow);
  find_leaders(flow);
  find_ways_to_failures(flow);
  return true;
}

void flow_free(struct flow *flow) {
  free(flow->block_of);
  free(flow->blocks.items);
  free(flow->edges.items);
  dominance_free(flow->before);
  dominance_free(flow->after);
}

bool flow_implies(const struct flow *flow, uint32_t block, uint32_t implied) {
  return dominates(flow->before, implied, block) || dominates(flow->after, implied, block);
}

bool flow_always_precedes(const struct flow *flow, size_t earlier, size_t later) {
  uint32_t above = flow->block_of[earlier];
  uint32_t below = flow->block_of[later];
  if (above == below) return earlier < later;
  return flow->before->parent[below] != DOMINANCE_UNREACHED && dominates(flow->before, above, below);
}

bool flow_is_always_followed(const struct flow *flow, uint32_t block, uint32_t next) {
  enum { MAX_BLOCKS_BETWEEN = 64 };
  const struct block *blocks = flow->blocks.items;
  if (blocks[block].leader != blocks[next].leader || !dominates(flow->before, block, next)) return false;
  if (block == next || !blocks[block].loop_depth) return true;
  uint32_t between[MAX_BLOCKS_BETWEEN] = {block};
  for (size_t at = 0, count = 1; at < count; at++) {
    for (size_t edge = blocks[between[at]].first_edge; edge < blocks[between[at] + 1].first_edge; edge++) {
      uint32_t to = flow->edges.items[edge].to;
      size_t known = 0;
      while (known < count && between[known] != to) known++;
      if (to == block || to + 1 == flow->blocks.count || known == MAX_BLOCKS_BETWEEN) return false;
      if (to != next && known == count) between[count++] = to;
    }
  }
  return true;
}

uint32_t flow_successor(const struct flow *flow, uint32_t block) {
  return flow->edges.items[flow->blocks.items[block].first_edge].to;
}
