#include "instrument/ptx_lower.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "device/layout.h"
#include "instrument/ptx_flow.h"
#include "instrument/ptx_steps.h"
#include "instrument/ptx_values.h"
#include "instrument/splice.h"

bool has_hidden_flow(const struct ptx *ptx) {
  for (size_t i = 0; i < ptx->functions.count; i++)
    if (flow_is_hidden(&ptx->functions.items[i])) return true;
  return false;
}

static int compare_meanings(const void *left, const void *right) {
  const struct meaning *a = left;
  const struct meaning *b = right;
  if (a->probe != b->probe) return a->probe < b->probe ? -1 : 1;
  return (a->bit > b->bit) - (a->bit < b->bit);
}

bool lowering_plan(const struct ptx *ptx, uint32_t probe_count, bool eager, struct lowering *lowering,
                   struct error *error) {
  *lowering = (struct lowering){.ptx = ptx, .eager = eager, .has_hidden_flow = has_hidden_flow(ptx)};
  lowering->plans = must_calloc(ptx->functions.count + 1, sizeof *lowering->plans);
  for (size_t i = 0; i < ptx->functions.count; i++) {
    struct plan *plan = &lowering->plans[i];
    if (!plan_function(&ptx->functions.items[i], probe_count, eager || lowering->has_hidden_flow, plan))
      return failure(error, "the probes in the PTX of %.*s are not understood",
                     SPAN(ptx->functions.items[i].name));
    for (size_t j = 0; j < plan->meanings.count; j++) {
      struct meaning meaning = plan->meanings.items[j];
      LIST_ADD(&lowering->meanings, (struct meaning){lowering->word_count * 32 + meaning.bit, meaning.probe});
    }
    lowering->word_count += plan->word_count;
    if (lowering->word_count > CUCOV_MAX_WORDS)
      return failure(error, "it needs more than %d words of probes", CUCOV_MAX_WORDS);
  }
  if (lowering->meanings.count)
    qsort(lowering->meanings.items, lowering->meanings.count, sizeof(struct meaning), compare_meanings);
  return true;
}

void lowering_free(struct lowering *lowering) {
  for (size_t i = 0; lowering->plans && i < lowering->ptx->functions.count; i++)
    plan_free(&lowering->plans[i]);
  free(lowering->plans);
  free(lowering->meanings.items);
  *lowering = (struct lowering){0};
}

static void add_without_variable(struct buffer *out, struct span text) {
  for (const char *found; (found = memmem(text.at, text.length, PROBE_VARIABLE, strlen(PROBE_VARIABLE)));) {
    buffer_printf(out, "%.*s0", (int)(found - text.at), text.at);
    found += strlen(PROBE_VARIABLE);
    text = (struct span){found, text.length - (size_t)(found - text.at)};
  }
  buffer_add(out, text.at, text.length);
}

/* The probe variable moves to address 0 and reads as 0. ptxas removes what that leaves unused. */
static void remove_traces(struct splices *splices, const struct ptx_function *function,
                          const struct plan *plan) {
  for (size_t i = 0; i < plan->marks.traces.count; i++) {
    const struct ptx_statement *statement = &function->statements[plan->marks.traces.items[i]];
    struct buffer *out = splice_at(splices, statement->whole.at, statement->whole.length);
    if (ptx_is(statement, "ld")) {
      buffer_printf(out, "mov.b32 %.*s, 0;", SPAN(ptx_operand(statement, 0)));
    } else if (ptx_is(statement, "cvta")) {
      buffer_printf(out, "mov.b%d ", span_holds(statement->opcode, "64") ? 64 : 32);
      add_without_variable(out, statement->operands);
      buffer_add_text(out, ";");
    } else if (!is_marker(statement) && !ptx_is(statement, "st")) {
      add_without_variable(out, statement->whole);
    }
  }
}

static void remove_variable(struct splices *splices, const struct ptx *ptx) {
  const char *name = memmem(ptx->text, ptx->size, PROBE_VARIABLE "[];", strlen(PROBE_VARIABLE "[];"));
  const char *line = name ? memrchr(ptx->text, '\n', (size_t)(name - ptx->text)) : NULL;
  if (line) splice_at(splices, line, (size_t)(name - line) + strlen(PROBE_VARIABLE "[];"));
}

/* Every return goes through one flush. Where inline PTX may end the thread, so may any call. */
static void add_flushes(struct splices *splices, const struct lowering *lowering,
                        const struct ptx_function *function, const struct flush *flush) {
  for (size_t i = 0; i < function->count; i++) {
    const struct ptx_statement *statement = &function->statements[i];
    if (ptx_is(statement, "ret"))
      buffer_printf(splice_at(splices, statement->whole.at, statement->whole.length),
                    "%.*s bra " FLUSH_LABEL ";", (int)statement->guard.length, statement->whole.at);
    else if (ptx_is(statement, "exit") && statement->inline_asm)
      flush_add(splice_at(splices, statement->whole.at, 0), flush);
    else if (ptx_is(statement, "call") && lowering->has_hidden_flow)
      flush_add(splice_at(splices, statement->scope, 0), flush);
  }
  struct buffer *out = splice_at(splices, function->end, 0);
  buffer_add_text(out, FLUSH_LABEL ":\n");
  flush_add(out, flush);
  buffer_add_text(out, "ret;\n");
}

static void add_probes(struct splices *splices, const struct lowering *lowering,
                       const struct ptx_function *function, const struct plan *plan,
                       const struct flush *flush) {
  flush_add_registers(splice_at(splices, function->head.at + function->head.length + 1, 0), flush);
  const struct ptx_statement *first = function->statements;
  while (first->kind == PTX_DIRECTIVE) first++;
  flush_add_start(splice_at(splices, first->scope, 0), flush);
  steps_add(splices, function, plan, flush, lowering->eager);
  if (!lowering->eager && plan->steps.count) add_flushes(splices, lowering, function, flush);
}

static void declare_notes(struct buffer *out, uint64_t id, const struct buffer *notes) {
  buffer_printf(out, ".weak .global .align 8 .b8 " CUCOV_NOTES_PREFIX "%016" PRIx64 "[%zu] = {", id,
                notes->size);
  for (size_t i = 0; i < notes->size; i++)
    buffer_printf(out, "%s%d", !i ? "" : i % 32 ? "," : ",\n", (unsigned char)notes->data[i]);
  buffer_add_text(out, "};\n");
}

void lowering_write(const struct lowering *lowering, uint64_t id, const struct buffer *notes,
                    struct buffer *out) {
  const struct ptx *ptx = lowering->ptx;
  struct splices splices = {0};
  char *unit = must_printf(CUCOV_UNIT_PREFIX "%016" PRIx64, id);
  struct buffer *declarations = splice_at(&splices, ptx->declarations, 0);
  buffer_printf(
      declarations, "\n.weak .global .align 16 .b8 %s[%zu];\n", unit,
      sizeof(struct cucov_link) + sizeof(uint32_t) * (lowering->word_count ? lowering->word_count : 1));
  if (notes) declare_notes(declarations, id, notes);
  remove_variable(&splices, ptx);
  struct flush flush = {.unit = unit, .target = ptx->target};
  for (size_t i = 0; i < ptx->functions.count; i++) {
    const struct plan *plan = &lowering->plans[i];
    flush.word_count = plan->word_count;
    flush.is_kernel = ptx->functions.items[i].is_kernel;
    flush.loads_link_early = plan->is_brief;
    if (plan->word_count) add_probes(&splices, lowering, &ptx->functions.items[i], plan, &flush);
    remove_traces(&splices, &ptx->functions.items[i], plan);
    flush.first_word += plan->word_count;
  }
  splices_apply(&splices, ptx->text, ptx->size, out);
  free(unit);
}

void lowering_write_bare(const struct lowering *lowering, struct buffer *out) {
  struct splices splices = {0};
  remove_variable(&splices, lowering->ptx);
  for (size_t i = 0; i < lowering->ptx->functions.count; i++)
    remove_traces(&splices, &lowering->ptx->functions.items[i], &lowering->plans[i]);
  splices_apply(&splices, lowering->ptx->text, lowering->ptx->size, out);
}
