#include "instrument/ptx/dominators.h"

#include <stdlib.h>
#include <string.h>

#include "common/must.h"

/* The edges of each node, as lists linked by their numbers, from 1. */
struct adjacency {
  uint32_t *first, *next;
};

static struct adjacency link_edges(uint32_t node_count, const struct graph_edge *edges, size_t count,
                                   bool incoming) {
  struct adjacency lists = {must_calloc(node_count, sizeof(uint32_t)),
                            must_calloc(count + 1, sizeof(uint32_t))};
  for (uint32_t i = 0; i < count; i++) {
    uint32_t node = incoming ? edges[i].to : edges[i].from;
    lists.next[i + 1] = lists.first[node];
    lists.first[node] = i + 1;
  }
  return lists;
}

/* Lists the nodes in reverse postorder, and returns each one's place in postorder. */
static uint32_t *order_nodes(struct dominance *dominance, uint32_t node_count, const struct graph_edge *edges,
                             size_t edge_count, uint32_t root) {
  struct adjacency outgoing = link_edges(node_count, edges, edge_count, false);
  uint32_t *place = must_calloc(node_count, sizeof *place);
  uint32_t *stack = must_calloc(node_count, sizeof *stack);
  bool *seen = must_calloc(node_count, sizeof *seen);
  stack[0] = root;
  seen[root] = true;
  for (size_t depth = 1; depth;) {
    uint32_t node = stack[depth - 1];
    uint32_t edge = outgoing.first[node];
    if (!edge) {
      place[node] = dominance->reached++;
      depth--;
      continue;
    }
    outgoing.first[node] = outgoing.next[edge];
    uint32_t to = edges[edge - 1].to;
    if (!seen[to]) stack[depth++] = to;
    seen[to] = true;
  }
  for (uint32_t node = 0; node < node_count; node++)
    if (seen[node]) dominance->order[dominance->reached - 1 - place[node]] = node;
  free(outgoing.first);
  free(outgoing.next);
  free(stack);
  free(seen);
  return place;
}

static uint32_t common_dominator(const uint32_t *parent, const uint32_t *place, uint32_t a, uint32_t b) {
  if (a == DOMINANCE_UNREACHED) return b;
  while (a != b) {
    while (place[a] < place[b]) a = parent[a];
    while (place[b] < place[a]) b = parent[b];
  }
  return a;
}

static void number_subtrees(struct dominance *dominance, uint32_t node_count) {
  uint32_t *taken = must_calloc(node_count, sizeof *taken);
  for (uint32_t i = dominance->reached; i--;) {
    uint32_t node = dominance->order[i];
    dominance->size[node]++;
    if (i) dominance->size[dominance->parent[node]] += dominance->size[node];
  }
  for (uint32_t i = 1; i < dominance->reached; i++) {
    uint32_t node = dominance->order[i];
    uint32_t parent = dominance->parent[node];
    dominance->first[node] = dominance->first[parent] + 1 + taken[parent];
    taken[parent] += dominance->size[node];
  }
  free(taken);
}

struct dominance *dominance_find(uint32_t node_count, const struct graph_edge *edges, size_t edge_count,
                                 uint32_t root) {
  struct dominance *dominance = must_calloc(1, sizeof *dominance);
  uint32_t *parent = dominance->parent = must_calloc(node_count, sizeof(uint32_t));
  dominance->order = must_calloc(node_count, sizeof(uint32_t));
  dominance->first = must_calloc(node_count, sizeof(uint32_t));
  dominance->size = must_calloc(node_count, sizeof(uint32_t));
  uint32_t *place = order_nodes(dominance, node_count, edges, edge_count, root);
  struct adjacency incoming = link_edges(node_count, edges, edge_count, true);
  memset(parent, 0xFF, node_count * sizeof *parent);
  parent[root] = root;
  for (bool changed = true; changed;) {
    changed = false;
    for (uint32_t i = 1; i < dominance->reached; i++) {
      uint32_t node = dominance->order[i];
      uint32_t found = DOMINANCE_UNREACHED;
      for (uint32_t edge = incoming.first[node]; edge; edge = incoming.next[edge])
        if (parent[edges[edge - 1].from] != DOMINANCE_UNREACHED)
          found = common_dominator(parent, place, found, edges[edge - 1].from);
      changed |= parent[node] != found;
      parent[node] = found;
    }
  }
  number_subtrees(dominance, node_count);
  free(incoming.first);
  free(incoming.next);
  free(place);
  return dominance;
}

void dominance_free(struct dominance *dominance) {
  if (!dominance) return;
  free(dominance->parent);
  free(dominance->order);
  free(dominance->first);
  free(dominance->size);
  free(dominance);
}

bool dominates(const struct dominance *dominance, uint32_t above, uint32_t below) {
  return dominance->first[below] - dominance->first[above] < dominance->size[above];
}
