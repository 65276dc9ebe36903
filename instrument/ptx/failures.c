#include "instrument/ptx/failures.h"

#include "instrument/ptx/call_graph.h"

bool is_failed_assert(const struct ptx_statement *statement) {
  return ptx_is(statement, "call") && span_is(ptx_callee(statement), "__assertfail");
}

static enum failure failure_if_reached(const struct ptx_function *function,
                                       const struct ptx_statement *statement) {
  bool is_sure = !statement->guard.size;
  for (const struct ptx_statement *at = statement;
       statement->inline_asm && at > function->statements && at[-1].inline_asm == statement->inline_asm; at--)
    is_sure &= !ptx_is_jump(at - 1);
  return is_sure ? FAILS : FAILS_IF_REACHED;
}

/* It must be able to fail. */
static bool always_fails(const struct ptx_function *function, const enum failure *failures) {
  struct flow flow = {0};
  bool never_returns = !flow_is_hidden(function) && flow_read(function, failures, &flow);
  for (size_t i = 0; i < function->count && never_returns; i++)
    never_returns = !ptx_is(&function->statements[i], "ret") ||
                    flow.before->parent[flow.block_of[i]] == DOMINANCE_UNREACHED;
  flow_free(&flow);
  return never_returns;
}

/* GRAPH_NONE if the linker may take it from another unit. */
static size_t find_own_callee(const struct call_graph *graph, const struct ptx_statement *call) {
  size_t callee = graph_find(graph, ptx_callee(call));
  bool is_overridable =
      callee != GRAPH_NONE && graph->ptx->has_overridable && graph->ptx->functions.items[callee].is_weak;
  return is_overridable ? GRAPH_NONE : callee;
}

/* True if that found another function that always fails. */
static bool judge_calls(const struct call_graph *graph, const bool *may_fail, bool *fails,
                        enum failure *failures) {
  const struct ptx *ptx = graph->ptx;
  bool has_news = false;
  for (size_t i = 0; i < ptx->functions.count; i++) {
    const struct ptx_function *function = &ptx->functions.items[i];
    if (!may_fail[i]) continue;
    enum failure *own = failures + (function->statements - ptx->statements.items);
    for (size_t j = 0; j < function->count; j++) {
      const struct ptx_statement *call = &function->statements[j];
      size_t callee = ptx_is(call, "call") ? find_own_callee(graph, call) : GRAPH_NONE;
      if (callee == GRAPH_NONE) continue;
      if (fails[callee])
        own[j] = failure_if_reached(function, call);
      else if (may_fail[callee] && ptx->is_for_debugger)
        own[j] = CALL_MAY_FAIL;
    }
    if (!fails[i] && !function->is_kernel && always_fails(function, own)) has_news = fails[i] = true;
  }
  return has_news;
}

static bool is_fault(const struct ptx_statement *statement) {
  return ptx_is(statement, "trap") || ptx_is(statement, "brkpt") || is_failed_assert(statement);
}

static bool is_programs_call(const struct ptx_statement *statement) {
  struct span callee = ptx_is(statement, "call") ? ptx_callee(statement) : (struct span){0};
  return callee.size && !is_in_toolkit(callee);
}

/* `leads_out` marks the functions that are known to. Without -rdc a pointer stays inside the module. */
static bool may_lead_out(const struct call_graph *graph, const bool *leads_out, size_t caller,
                         const struct ptx_statement *statement) {
  if (!is_programs_call(statement)) return false;
  size_t callee = find_own_callee(graph, statement);
  if (callee != GRAPH_NONE) return leads_out[callee];
  return *ptx_callee(statement).bytes != '%' || graph->ptx->is_relocatable || leads_out[caller];
}

static void mark_calls_out(const struct call_graph *graph, bool *leads_out, enum failure **failures) {
  const struct ptx *ptx = graph->ptx;
  for (size_t i = 0; i < ptx->functions.count; i++) {
    const struct ptx_function *function = &ptx->functions.items[i];
    for (const struct ptx_statement *at = function->statements; at < function->statements + function->count;
         at++) {
      if (!may_lead_out(graph, leads_out, i, at)) continue;
      if (!*failures) *failures = must_calloc(ptx->statements.count, sizeof **failures);
      (*failures)[at - ptx->statements.items] = CALL_MAY_FAIL;
      leads_out[i] = true;
    }
  }
}

enum failure *failures_find_outside(const struct ptx *ptx) {
  bool has_calls = false;
  EACH(statement, &ptx->statements) has_calls |= is_programs_call(statement);
  if (!has_calls) return NULL;
  enum failure *failures = NULL;
  struct call_graph graph;
  graph_read(ptx, &graph);
  bool *leads_out = graph_new_marks(&graph);
  mark_calls_out(&graph, leads_out, &failures);
  graph_mark_callers(&graph, leads_out);
  if (failures) mark_calls_out(&graph, leads_out, &failures);
  free(leads_out);
  graph_free(&graph);
  return failures;
}

enum failure *failures_find(const struct ptx *ptx) {
  enum failure *failures = failures_find_outside(ptx);
  struct call_graph graph = {0};
  bool *may_fail = NULL;
  EACH(function, &ptx->functions) {
    for (size_t i = 0; i < function->count; i++) {
      const struct ptx_statement *statement = &function->statements[i];
      if (!is_fault(statement)) continue;
      if (!failures) failures = must_calloc(ptx->statements.count, sizeof *failures);
      if (!may_fail) {
        graph_read(ptx, &graph);
        may_fail = graph_new_marks(&graph);
      }
      failures[statement - ptx->statements.items] = failure_if_reached(function, statement);
      may_fail[function - ptx->functions.items] = true;
    }
  }
  if (!may_fail) return failures;
  graph_mark_callers(&graph, may_fail);
  bool *fails = graph_new_marks(&graph);
  while (judge_calls(&graph, may_fail, fails, failures)) continue;
  free(fails);
  free(may_fail);
  graph_free(&graph);
  return failures;
}
