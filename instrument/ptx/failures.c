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
      size_t callee = ptx_is(call, "call") ? graph_find(graph, ptx_callee(call)) : GRAPH_NONE;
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

enum failure *failures_find(const struct ptx *ptx) {
  enum failure *failures = NULL;
  struct call_graph graph = {0};
  bool *may_fail = NULL;
  EACH(function, &ptx->functions) {
    for (size_t i = 0; i < function->count; i++) {
      const struct ptx_statement *statement = &function->statements[i];
      if (!ptx_is(statement, "trap") && !ptx_is(statement, "brkpt") && !is_failed_assert(statement)) continue;
      if (!failures) {
        failures = must_calloc(ptx->statements.count, sizeof *failures);
        graph_read(ptx, &graph);
        may_fail = graph_new_marks(&graph);
      }
      failures[statement - ptx->statements.items] = failure_if_reached(function, statement);
      may_fail[function - ptx->functions.items] = true;
    }
  }
  if (!failures) return NULL;
  graph_mark_callers(&graph, may_fail);
  bool *fails = graph_new_marks(&graph);
  while (judge_calls(&graph, may_fail, fails, failures)) continue;
  free(fails);
  free(may_fail);
  graph_free(&graph);
  return failures;
}
