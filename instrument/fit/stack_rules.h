/* Which stack frames must not grow. The driver enlarges the stack for a kernel whose need ptxas can add up.
 * One that recurses or calls alloca gets only what the program set, which was chosen for the plain frames. */
#pragma once

#include "instrument/fit/usage.h"
#include "instrument/ptx/call_graph.h"

enum stack_rule {
  STACK_FREE,
  STACK_MAY_RECURSE, /* under -rdc: other units can call it, and it can call them */
  STACK_BESIDE,      /* its kernel recurses, but not on the way to or from it */
  STACK_EXACT,       /* it is on the stack together with a recursion */
};

/* One for each node. The caller frees them. */
enum stack_rule *stack_rules_find(const struct call_graph *graph, bool is_relocatable);

/* Where calls beside a recursion do not fit the default stack, the program has set one for them: they become
 * STACK_EXACT. */
void stack_rules_tighten(const struct call_graph *graph, const struct resource_usage *usage,
                         enum stack_rule *rules);

/* Whether the function's frame may not grow. */
bool stack_rule_binds(enum stack_rule rule);

/* Whether it makes a call that the plain build inlined or turned into a loop, or calls itself another number
 * of times. Its frame then stands for other work than the plain one's. */
bool stack_calls_differ(const struct call_graph *graph, const struct call_graph *plain,
                        const enum stack_rule *rules, size_t function);
