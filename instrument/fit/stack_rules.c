#include "instrument/fit/stack_rules.h"

#include <stdlib.h>

enum { DEFAULT_STACK_BYTES = 1024 };

static void apply(const struct call_graph *graph, const bool *marks, enum stack_rule rule,
                  enum stack_rule *rules) {
  for (size_t i = 0; i < graph->ptx->functions.count; i++)
    if (marks[i] && rules[i] != STACK_EXACT && rules[i] != STACK_MAY_RECURSE) rules[i] = rule;
}

static void find_recursion(const struct call_graph *graph, bool *above, bool *below) {
  graph_mark_cycles(graph, above);
  for (size_t i = 0; i < graph->nodes.count; i++) below[i] = above[i] |= graph->nodes.items[i].has_alloca;
  graph_mark_callers(graph, above);
  graph_mark_callees(graph, below);
}

static void find_ways_through_other_units(const struct call_graph *graph, bool *marks) {
  bool *leads_out = graph_new_marks(graph);
  for (size_t i = 0; i < graph->ptx->functions.count; i++) {
    const struct ptx_function *function = &graph->ptx->functions.items[i];
    marks[i] = !function->is_kernel &&
               (function->is_visible || function->is_weak || graph->nodes.items[i].is_address_taken);
    leads_out[i] = graph->nodes.items[i].calls_outside;
  }
  graph_mark_callees(graph, marks);
  graph_mark_callers(graph, leads_out);
  for (size_t i = 0; i < graph->nodes.count; i++) marks[i] &= leads_out[i];
  free(leads_out);
}

enum stack_rule *stack_rules_find(const struct call_graph *graph, bool is_relocatable) {
  enum stack_rule *rules = must_calloc(graph->nodes.count + 1, sizeof *rules);
  bool *above = graph_new_marks(graph), *below = graph_new_marks(graph), *between = graph_new_marks(graph);
  find_recursion(graph, above, below);
  if (is_relocatable) find_ways_through_other_units(graph, between);
  apply(graph, above, STACK_EXACT, rules);
  apply(graph, below, STACK_EXACT, rules);
  apply(graph, between, STACK_MAY_RECURSE, rules);
  graph_mark_callees(graph, above);
  apply(graph, above, STACK_BESIDE, rules);
  free(above);
  free(below);
  free(between);
  return rules;
}

static bool is_beside(enum stack_rule rule) {
  return rule == STACK_BESIDE || rule == STACK_MAY_RECURSE;
}

/* The most stack that a chain of calls takes from each function on, if it enters no recursion. */
static uint64_t *add_up_frames(const struct call_graph *graph, const struct resource_usage *usage,
                               const enum stack_rule *rules) {
  uint64_t *totals = must_calloc(2 * graph->nodes.count + 1, sizeof *totals);
  uint64_t *frames = totals + graph->nodes.count;
  for (size_t i = 0; i < graph->ptx->functions.count; i++)
    if (rules[i] != STACK_FREE) totals[i] = frames[i] = usage_frame(usage, graph->nodes.items[i].name);
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t i = 0; i < graph->edges.count; i++) {
      struct graph_use edge = graph->edges.items[i];
      if (!is_beside(rules[edge.to]) || frames[edge.from] + totals[edge.to] <= totals[edge.from]) continue;
      totals[edge.from] = frames[edge.from] + totals[edge.to];
      changed = true;
    }
  }
  return totals;
}

void stack_rules_tighten(const struct call_graph *graph, const struct resource_usage *usage,
                         enum stack_rule *rules) {
  uint64_t *totals = add_up_frames(graph, usage, rules);
  bool *too_deep = graph_new_marks(graph);
  for (size_t i = 0; i < graph->nodes.count; i++)
    too_deep[i] = rules[i] == STACK_EXACT && totals[i] > DEFAULT_STACK_BYTES;
  graph_mark_callees(graph, too_deep);
  apply(graph, too_deep, STACK_EXACT, rules);
  free(too_deep);
  free(totals);
}

bool stack_rule_binds(enum stack_rule rule) {
  return rule == STACK_EXACT || rule == STACK_MAY_RECURSE;
}

bool stack_calls_differ(const struct call_graph *graph, const struct call_graph *plain,
                        const enum stack_rule *rules, size_t function) {
  size_t twin = graph_find(plain, graph->nodes.items[function].name);
  if (twin == GRAPH_NONE) return true;
  if (graph_count_edges(graph, function, function) != graph_count_edges(plain, twin, twin)) return true;
  for (size_t i = 0; i < graph->edges.count; i++) {
    struct graph_use edge = graph->edges.items[i];
    if (edge.from == function && stack_rule_binds(rules[edge.to]) &&
        !graph_count_edges(plain, twin, graph_find(plain, graph->nodes.items[edge.to].name)))
      return true;
  }
  return false;
}
