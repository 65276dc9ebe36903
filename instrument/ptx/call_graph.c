#include "instrument/ptx/call_graph.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/hash.h"

static int compare_names(const void *left, const void *right) {
  struct span a = (*(const struct graph_node *const *)left)->name;
  struct span b = (*(const struct graph_node *const *)right)->name;
  if (a.size != b.size) return a.size < b.size ? -1 : 1;
  return a.size ? memcmp(a.bytes, b.bytes, a.size) : 0;
}

size_t graph_find(const struct call_graph *graph, struct span name) {
  const struct graph_node wanted = {.name = name}, *key = &wanted;
  const struct graph_node **found =
      bsearch(&key, graph->by_name, graph->nodes.count, sizeof *graph->by_name, compare_names);
  return found ? (size_t)(*found - graph->nodes.items) : GRAPH_NONE;
}

/* Skips registers, numbers and directives. */
static struct span next_name(struct span *rest) {
  struct span word;
  do word = ptx_next_word(rest);
  while (word.size && strchr("%.0123456789", *word.bytes));
  return word;
}

static void add_shared_variables(struct call_graph *graph) {
  static const char declaration[] = ".shared .", external[] = ".extern ";
  const char *text = graph->ptx->text;
  for (const char *at = text; (at = strstr(at, declaration)); at++) {
    struct span rest = {at, strcspn(at, ";\n")};
    struct span name = next_name(&rest);
    bool is_dynamic = (size_t)(at - text) >= strlen(external) &&
                      !strncmp(at - strlen(external), external, strlen(external));
    if (name.size && !is_dynamic) LIST_ADD(&graph->nodes, (struct graph_node){.name = name});
  }
}

static void add_nodes(struct call_graph *graph) {
  for (size_t i = 0; i < graph->ptx->functions.count; i++)
    LIST_ADD(&graph->nodes, (struct graph_node){.name = graph->ptx->functions.items[i].name});
  add_shared_variables(graph);
  graph->by_name = must_calloc(graph->nodes.count + 1, sizeof *graph->by_name);
  for (size_t i = 0; i < graph->nodes.count; i++) graph->by_name[i] = &graph->nodes.items[i];
  qsort(graph->by_name, graph->nodes.count, sizeof *graph->by_name, compare_names);
}

static void take_addresses(struct call_graph *graph, struct span text) {
  for (struct span name; (name = next_name(&text)).size;) {
    size_t node = graph_find(graph, name);
    if (node < graph->ptx->functions.count && !graph->ptx->functions.items[node].is_kernel)
      graph->nodes.items[node].is_address_taken = true;
  }
}

/* Tables of virtual functions are among them. */
static void take_addresses_in_initialisers(struct call_graph *graph, const char *at, const char *end) {
  while (at < end && (at = memchr(at, '=', (size_t)(end - at)))) {
    struct span values = {at, strcspn(at, ";")};
    take_addresses(graph, values);
    at += values.size;
  }
}

static void find_taken_addresses(struct call_graph *graph) {
  const struct ptx *ptx = graph->ptx;
  const char *outside = ptx->text;
  for (size_t i = 0; i < ptx->functions.count; i++) {
    take_addresses_in_initialisers(graph, outside, ptx->functions.items[i].head.bytes);
    outside = ptx->functions.items[i].end;
  }
  take_addresses_in_initialisers(graph, outside, ptx->text + ptx->size);
  for (size_t i = 0; i < ptx->statements.count; i++)
    if (!ptx_is(&ptx->statements.items[i], "call")) take_addresses(graph, ptx->statements.items[i].operands);
}

uint64_t signature_of(struct span text) {
  uint64_t hash = 1;
  for (struct span word; (word = ptx_next_word(&text)).size;)
    if (word.size > 2 && *word.bytes == '.' && isdigit((unsigned char)word.bytes[2]))
      hash = hash_more(hash, word.bytes + 2, word.size - 2);
  return hash;
}

bool is_in_toolkit(struct span name) {
  static const char *const prefixes[] = {"cudaCG", "cudaGraph", "__cuda", "__nv", "__assertfail"};
  for (size_t i = 0; i < LENGTH(prefixes); i++)
    if (!strncmp(name.bytes, prefixes[i], strlen(prefixes[i]))) return true;
  return span_is(name, "vprintf") || span_is(name, "malloc") || span_is(name, "free");
}

static void add_symbol(struct call_graph *graph, size_t from, struct span name) {
  LIST_ADD(&graph->calls, (struct graph_call){from, hash_span(name)});
}

static void add_call(struct call_graph *graph, size_t from, const struct ptx_statement *call,
                     struct span prototype) {
  struct span callee = ptx_callee(call);
  if (!callee.size) return;
  size_t to = graph_find(graph, callee);
  if (prototype.size)
    LIST_ADD(&graph->calls, (struct graph_call){from, signature_of(prototype)});
  else if (to != GRAPH_NONE || !is_in_toolkit(callee))
    add_symbol(graph, from, callee);
  if (to != GRAPH_NONE) {
    LIST_ADD(&graph->edges, (struct graph_use){from, to});
    return;
  }
  graph->nodes.items[from].calls_outside |= !is_in_toolkit(callee);
  if (*callee.bytes != '%' && !prototype.size) return;
  uint64_t signature = signature_of(prototype);
  for (to = 0; to < graph->ptx->functions.count; to++)
    if (graph->nodes.items[to].is_address_taken &&
        (!prototype.size || signature_of(graph->ptx->functions.items[to].head) == signature))
      LIST_ADD(&graph->edges, (struct graph_use){from, to});
}

static bool is_kernel(const struct call_graph *graph, size_t node, struct span name) {
  if (node < graph->ptx->functions.count) return graph->ptx->functions.items[node].is_kernel;
  EACH(kernel, &graph->ptx->outside_kernels)
    if (span_equal(*kernel, name)) return true;
  return false;
}

/* A kernel is named where it is launched. */
static void add_names(struct call_graph *graph, size_t from, struct span operands) {
  for (struct span name; (name = next_name(&operands)).size;) {
    size_t to = graph_find(graph, name);
    if (is_kernel(graph, to, name)) add_symbol(graph, from, name);
    if (to != GRAPH_NONE && to >= graph->ptx->functions.count)
      LIST_ADD(&graph->edges, (struct graph_use){from, to});
  }
}

static void add_edges(struct call_graph *graph, size_t from) {
  const struct ptx_function *function = &graph->ptx->functions.items[from];
  struct span prototype = {0};
  for (size_t i = 0; i < function->count; i++) {
    const struct ptx_statement *statement = &function->statements[i];
    graph->nodes.items[from].has_alloca |= ptx_is(statement, "alloca");
    if (span_is(statement->opcode, ".callprototype")) {
      prototype = statement->operands;
    } else if (ptx_is(statement, "call")) {
      add_call(graph, from, statement, prototype);
      prototype = (struct span){0};
    } else if (statement->kind == PTX_INSTRUCTION) {
      add_names(graph, from, statement->operands);
    }
  }
}

void graph_read(const struct ptx *ptx, struct call_graph *graph) {
  *graph = (struct call_graph){.ptx = ptx};
  add_nodes(graph);
  find_taken_addresses(graph);
  for (size_t i = 0; i < ptx->functions.count; i++) add_edges(graph, i);
}

void graph_free(struct call_graph *graph) {
  free(graph->nodes.items);
  free(graph->edges.items);
  free(graph->calls.items);
  free(graph->by_name);
  *graph = (struct call_graph){0};
}

size_t graph_count_edges(const struct call_graph *graph, size_t from, size_t to) {
  size_t count = 0;
  for (size_t i = 0; i < graph->edges.count; i++)
    count += graph->edges.items[i].from == from && graph->edges.items[i].to == to;
  return count;
}

bool *graph_new_marks(const struct call_graph *graph) {
  return must_calloc(graph->nodes.count + 1, sizeof(bool));
}

static void spread(const struct call_graph *graph, bool *marks, bool forwards) {
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t i = 0; i < graph->edges.count; i++) {
      struct graph_use edge = graph->edges.items[i];
      if (marks[edge.from] != forwards || marks[edge.to] == forwards) continue;
      changed = marks[edge.from] = marks[edge.to] = true;
    }
  }
}

void graph_mark_callees(const struct call_graph *graph, bool *marks) {
  spread(graph, marks, true);
}

void graph_mark_callers(const struct call_graph *graph, bool *marks) {
  spread(graph, marks, false);
}

/* Drops the nodes that lack a caller or a callee among the others, until none does. */
void graph_mark_cycles(const struct call_graph *graph, bool *marks) {
  memset(marks, true, graph->nodes.count);
  for (bool changed = true; changed;) {
    bool *calls = graph_new_marks(graph), *is_called = graph_new_marks(graph);
    for (size_t i = 0; i < graph->edges.count; i++) {
      struct graph_use edge = graph->edges.items[i];
      if (marks[edge.from] && marks[edge.to]) calls[edge.from] = is_called[edge.to] = true;
    }
    changed = false;
    for (size_t i = 0; i < graph->nodes.count; i++) {
      changed |= marks[i] && !(calls[i] && is_called[i]);
      marks[i] = calls[i] && is_called[i];
    }
    free(calls);
    free(is_called);
  }
}
