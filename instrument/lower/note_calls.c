#include "instrument/lower/note_calls.h"

#include "common/hash.h"
#include "common/map.h"
#include "instrument/ptx/call_graph.h"

struct lists {
  LIST(struct notes_function) functions;
  LIST(struct notes_call) calls;
};

static bool starts_with_a_bit(const struct ptx_function *function, const struct plan *plan) {
  const struct step *step = plan->steps.items;
  if (!plan->steps.count || step->guard_count || step->mark || step->position != BEFORE_STATEMENT)
    return false;
  for (const struct ptx_statement *at = function->statements; at < function->statements + step->statement;
       at++) {
    if (span_is(at->operands, LIGHT_BODY_LABEL)) continue; /* only once the launch has bits */
    if (ptx_is_jump(at) || ptx_is(at, "ret") || ptx_is(at, "exit") || ptx_is(at, "call")) return false;
  }
  return true;
}

static void add_functions(const struct lowering *lowering, struct lists *lists) {
  uint32_t first_word = 0;
  for (size_t i = 0; i < lowering->ptx->functions.count; i++) {
    const struct ptx_function *function = &lowering->ptx->functions.items[i];
    const struct plan *plan = &lowering->plans[i];
    LIST_ADD(&lists->functions,
             (struct notes_function){
                 hash_span(function->name), first_word, plan->word_count,
                 .failure_probe =
                     plan->failures && plan->word_count ? lowering->failure_word * 32 : NOTES_NO_PROBE,
                 .is_kernel = function->is_kernel, .is_shared = function->is_visible || function->is_weak,
                 .always_reports = starts_with_a_bit(function, plan)});
    first_word += plan->word_count;
  }
}

static void add_calls(const struct call_graph *graph, struct lists *lists) {
  struct map last_callers = {0}; /* by symbol, from 1 */
  EACH(call, &graph->calls) {
    if (map_get(&last_callers, call->symbol) == (int64_t)call->from + 1) continue;
    must(map_set(&last_callers, call->symbol, (int64_t)call->from + 1));
    LIST_ADD(&lists->calls, (struct notes_call){(uint32_t)call->from, call->symbol});
  }
  map_free(&last_callers);
}

/* Another unit may take the address of what it can call. */
static void add_signatures(const struct call_graph *graph, struct lists *lists) {
  for (size_t i = 0, count = lists->functions.count; i < count; i++) {
    struct notes_function function = lists->functions.items[i];
    if (function.is_kernel || !(function.is_shared || graph->nodes.items[i].is_address_taken)) continue;
    LIST_ADD(&lists->calls, (struct notes_call){(uint32_t)lists->functions.count, function.symbol});
    LIST_ADD(&lists->functions, (struct notes_function){signature_of(graph->ptx->functions.items[i].head),

                                                        .failure_probe = NOTES_NO_PROBE, .is_shared = true});
  }
}

void note_calls(const struct lowering *lowering, struct notes *notes) {
  struct call_graph graph;
  struct lists lists = {0};
  graph_read(lowering->ptx, &graph);
  add_functions(lowering, &lists);
  add_calls(&graph, &lists);
  add_signatures(&graph, &lists);
  graph_free(&graph);
  notes->functions = lists.functions.items;
  notes->function_count = lists.functions.count;
  notes->calls = lists.calls.items;
  notes->call_count = lists.calls.count;
}
