/* Masking MC/DC on the tree of a decision. An operand's value is masked if the right side of an && or || that
 * has it on the left goes on to settle that operator alone. All that is left unmasked at the end has been
 * shown to decide the outcome. */
#pragma once

#include "common/must.h"

#define NO_NODE UINT32_MAX

enum node_kind { NODE_OPERAND, NODE_AND, NODE_OR };

/* Operands are numbered from the left. */
struct operand_range {
  uint32_t begin, end;
};

/* A "!" around an operator has moved to its operands, by De Morgan's laws. */
struct node {
  enum node_kind kind;
  uint32_t left, right, parent;
  struct operand_range operands;
  bool is_negated, is_fixed; /* of an operand; no test can choose the value of a fixed one */
};

/* It starts as {0}. */
struct tree {
  LIST(struct node) nodes;
  LIST(uint32_t) operands; /* their nodes */
};

/* These give the new node. If a side is NO_NODE, the other stands for both. */
uint32_t tree_add_operand(struct tree *tree, bool is_negated, bool is_fixed);
uint32_t tree_join(struct tree *tree, enum node_kind kind, uint32_t left, uint32_t right);
void tree_free(struct tree *tree);

struct operand_value {
  uint32_t operand;
  bool value;
};

/* An operand's value, as a way out of the largest part of the decision that it settles. */
struct way {
  struct operand_range settled;
  bool ends_decision;
  /* Others settle that part alike, and evaluation goes on, so it must be remembered which was taken. */
  bool is_choice;
  /* What is then unmasked in that part: these values, and what the choices that settled these ranges stand
   * for. */
  LIST(struct operand_value) values;
  LIST(struct operand_range) choices;
};

struct way way_out(const struct tree *tree, struct operand_value taken);
void way_free(struct way *way);

/* An evaluation that shows the value: T or F for each operand that is not fixed, or "-" if it is skipped. The
 * caller frees it. */
char *assignment_to_show(const struct tree *tree, struct operand_value wanted);
