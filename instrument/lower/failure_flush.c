/* Inlining and unrolling can leave hundreds of asserts in a kernel. So a function's traps jump to one flush
 * at its end, and so do its asserts, with their arguments in registers. */
#include "instrument/lower/failure_flush.h"

#include "instrument/ptx/failures.h"

enum { ASSERT_ARGUMENTS = 5 };

/* The statement of the call's sequence that stores this parameter, or NULL. */
static const struct ptx_statement *find_store(const struct ptx_function *function,
                                              const struct ptx_statement *call, struct span parameter) {
  for (const struct ptx_statement *at = call; at > function->statements && at[-1].scope == call->scope;
       at--) {
    struct span operands = at[-1].operands;
    if (ptx_is(at - 1, "st.param") && span_equal(ptx_next_word(&operands), parameter)) return at - 1;
  }
  return NULL;
}

/* False, and nothing changes, if the call is not spelled as a compiler does it. */
static bool pass_arguments(struct splices *splices, const struct ptx_function *function,
                           const struct ptx_statement *call) {
  const struct ptx_statement *stores[ASSERT_ARGUMENTS];
  struct span parameters = ptx_operand(call, 1);
  if (call->inline_asm || call->guard.size) return false;
  for (size_t i = 0; i < ASSERT_ARGUMENTS; i++) {
    stores[i] = find_store(function, call, ptx_next_word(&parameters));
    if (!stores[i]) return false;
  }
  for (size_t i = 0; i < ASSERT_ARGUMENTS; i++)
    flush_add_assert_argument(splice_at(splices, stores[i]->whole.bytes, stores[i]->whole.size), (uint32_t)i,
                              ptx_operand(stores[i], 1));
  return true;
}

static void replace_by_jump(struct splices *splices, const struct ptx_statement *statement,
                            const char *label) {
  buffer_printf(splice_at(splices, statement->whole.bytes, statement->whole.size), "%.*s bra %s;",
                (int)statement->guard.size, statement->whole.bytes, label);
}

/* It may run any number of times, so it takes no kernel's shortcut. Then no bits live across the call. */
static void add_before_call(struct buffer *out, struct flush flush) {
  flush.is_kernel = false;
  flush_add(out, &flush);
  flush_add_clearing(out, &flush);
}

static void add_in_place(struct splices *splices, const struct ptx_statement *statement, enum failure failure,
                         const struct flush *flush) {
  struct buffer *out =
      splice_at(splices, statement->inline_asm ? statement->whole.bytes : statement->scope, 0);
  if (failure == CALL_MAY_FAIL)
    add_before_call(out, *flush);
  else
    flush_add_last(out, flush, statement->guard);
}

void failure_flushes_add(struct splices *splices, const struct ptx_function *function,
                         const enum failure *failures, bool in_place, const struct flush *flush) {
  bool traps = false, asserts = false;
  for (size_t i = 0; i < function->count; i++) {
    const struct ptx_statement *statement = &function->statements[i];
    if (!failures[i]) continue;
    if (!in_place && ptx_is(statement, "trap")) {
      replace_by_jump(splices, statement, FLUSH_TRAP_LABEL);
      traps = true;
    } else if (!in_place && is_failed_assert(statement) && pass_arguments(splices, function, statement)) {
      replace_by_jump(splices, statement, FLUSH_ASSERT_LABEL);
      asserts = true;
    } else {
      add_in_place(splices, statement, failures[i], flush);
    }
  }
  if (traps) flush_add_trap(splice_at(splices, function->end, 0), flush);
  if (asserts) flush_add_assert(splice_at(splices, function->end, 0), flush);
}
