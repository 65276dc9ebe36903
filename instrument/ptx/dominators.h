/* Dominators of a directed graph, by the iteration of Cooper, Harvey and Kennedy. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define DOMINANCE_UNREACHED UINT32_MAX

struct graph_edge {
  uint32_t from, to;
};

struct dominance {
  uint32_t *parent; /* each node's immediate dominator; the root is its own; or DOMINANCE_UNREACHED */
  uint32_t *order;  /* the nodes reached, each after its dominators */
  uint32_t reached;
  uint32_t *first, *size; /* each node's subtree, as a range */
};

struct dominance *dominance_find(uint32_t node_count, const struct graph_edge *edges, size_t edge_count,
                                 uint32_t root);
void dominance_free(struct dominance *dominance);

/* Both must have been reached. A node dominates itself. */
bool dominates(const struct dominance *dominance, uint32_t above, uint32_t below);
