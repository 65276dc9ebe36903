#include "instrument/cxx/mcdc/masking.h"

#include <string.h>

static uint32_t add_node(struct tree *tree, struct node node) {
  node.parent = NO_NODE;
  LIST_ADD(&tree->nodes, node);
  return (uint32_t)tree->nodes.count - 1;
}

uint32_t tree_add_operand(struct tree *tree, bool is_negated, bool is_fixed) {
  uint32_t number = (uint32_t)tree->operands.count;
  uint32_t node = add_node(tree, (struct node){NODE_OPERAND, .operands = {number, number + 1},
                                               .is_negated = is_negated, .is_fixed = is_fixed});
  LIST_ADD(&tree->operands, node);
  return node;
}

uint32_t tree_join(struct tree *tree, enum node_kind kind, uint32_t left, uint32_t right) {
  if (left == NO_NODE || right == NO_NODE) return left == NO_NODE ? right : left;
  struct node *nodes = tree->nodes.items;
  nodes[left].parent = nodes[right].parent = (uint32_t)tree->nodes.count;
  return add_node(tree, (struct node){kind, left, right,
                                      .operands = {nodes[left].operands.begin, nodes[right].operands.end},
                                      .is_fixed = nodes[left].is_fixed && nodes[right].is_fixed});
}

void tree_free(struct tree *tree) {
  free(tree->nodes.items);
  free(tree->operands.items);
}

static bool settles_alone(const struct node *node, bool value) {
  return node->kind == (value ? NODE_OR : NODE_AND);
}

static bool has_one_way(const struct node *nodes, uint32_t at, bool value) {
  for (; nodes[at].kind != NODE_OPERAND; at = nodes[at].right)
    if (settles_alone(&nodes[at], value)) return false;
  return true;
}

/* For the left side of an operator whose right side came to the same value. A long chain leans left. */
static void add_unmasked(const struct node *nodes, uint32_t at, bool value, struct way *way) {
  for (; nodes[at].kind != NODE_OPERAND && has_one_way(nodes, at, value); at = nodes[at].left)
    add_unmasked(nodes, nodes[at].right, value, way);
  if (nodes[at].kind == NODE_OPERAND)
    LIST_ADD(&way->values, (struct operand_value){nodes[at].operands.begin, value != nodes[at].is_negated});
  else
    LIST_ADD(&way->choices, nodes[at].operands);
}

struct way way_out(const struct tree *tree, struct operand_value taken) {
  const struct node *nodes = tree->nodes.items;
  uint32_t at = tree->operands.items[taken.operand];
  bool value = taken.value != nodes[at].is_negated, has_others = false;
  struct way way = {0};
  LIST_ADD(&way.values, taken);
  for (; nodes[at].parent != NO_NODE; at = nodes[at].parent) {
    const struct node *parent = &nodes[nodes[at].parent];
    if (settles_alone(parent, value))
      has_others = true;
    else if (at == parent->right)
      add_unmasked(nodes, parent->left, value, &way);
    else
      break;
  }
  way.settled = nodes[at].operands;
  way.ends_decision = nodes[at].parent == NO_NODE;
  way.is_choice = has_others && !way.ends_decision;
  return way;
}

void way_free(struct way *way) {
  free(way->values.items);
  free(way->choices.items);
}

/* Gives a node that value with few operands. */
static void assign(const struct node *nodes, uint32_t at, bool value, char *letters) {
  while (nodes[at].kind != NODE_OPERAND) {
    const struct node *node = &nodes[at];
    if (!settles_alone(node, value)) assign(nodes, node->right, value, letters);
    at = settles_alone(node, value) && nodes[node->left].is_fixed ? node->right : node->left;
  }
  letters[nodes[at].operands.begin] = value != nodes[at].is_negated ? 'T' : 'F';
}

char *assignment_to_show(const struct tree *tree, struct operand_value wanted) {
  const struct node *nodes = tree->nodes.items;
  size_t count = tree->operands.count, kept = 0;
  char *letters = memset(must_calloc(count + 1, 1), '-', count);
  uint32_t at = tree->operands.items[wanted.operand];
  bool value = wanted.value != nodes[at].is_negated;
  assign(nodes, at, value, letters);
  for (; nodes[at].parent != NO_NODE; at = nodes[at].parent) {
    const struct node *parent = &nodes[nodes[at].parent];
    if (at == parent->right)
      assign(nodes, parent->left, parent->kind == NODE_AND, letters);
    else if (!settles_alone(parent, value))
      assign(nodes, parent->right, value, letters);
  }
  for (size_t i = 0; i < count; i++)
    if (!nodes[tree->operands.items[i]].is_fixed) letters[kept++] = letters[i];
  letters[kept] = 0;
  return letters;
}
