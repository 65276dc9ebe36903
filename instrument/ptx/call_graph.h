/* Which functions of a PTX module may call which, and which static shared variables they name. Nodes are
 * numbered: the functions in their order, and then the variables. */
#pragma once

#include "instrument/ptx/parse.h"

#define GRAPH_NONE SIZE_MAX

struct graph_node {
  struct span name;
  bool is_address_taken;
  bool calls_outside; /* through a pointer, or a function that is neither here nor the toolkit's */
  bool has_alloca;
};

/* One for each call or mention, and for each function that a call through a pointer may reach. */
struct graph_use {
  size_t from, to;
};

/* The same for calls and launches that may lead to other units too. A symbol is the hash of a name or, for a
 * call through a pointer, a signature. */
struct graph_call {
  size_t from;
  uint64_t symbol;
};

struct call_graph {
  const struct ptx *ptx;
  LIST(struct graph_node) nodes;
  LIST(struct graph_use) edges;  /* ordered by `from` */
  LIST(struct graph_call) calls; /* but for the toolkit's functions; ordered by `from` */
  const struct graph_node **by_name;
};

void graph_read(const struct ptx *ptx, struct call_graph *graph);
void graph_free(struct call_graph *graph);

/* A hash of the widths of the result and the parameters, in a function's head or a call's prototype. */
uint64_t signature_of(struct span text);

/* Like printf, malloc and the device runtime, which call none of the program's code. */
bool is_in_toolkit(struct span name);

size_t graph_find(const struct call_graph *graph, struct span name);
size_t graph_count_edges(const struct call_graph *graph, size_t from, size_t to);

/* A flag for each node, all clear. The caller frees them. */
bool *graph_new_marks(const struct call_graph *graph);

/* Marks all that a marked node reaches, or all that reaches a marked node. */
void graph_mark_callees(const struct call_graph *graph, bool *marks);
void graph_mark_callers(const struct call_graph *graph, bool *marks);

/* Marks the nodes that lie on a cycle, or on a way from one cycle to another. */
void graph_mark_cycles(const struct call_graph *graph, bool *marks);
