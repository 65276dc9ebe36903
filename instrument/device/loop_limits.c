#include "instrument/device/loop_limits.h"

/* From 16 instructions for a loop's condition, and 32,768 for all its rounds under `#pragma unroll`. */
void loop_limits_raise(struct command_line *cicc) {
  command_add(cicc, "--Xopt");
  command_add(cicc, "-rotation-max-header-size=1024");
  command_add(cicc, "--Xopt");
  command_add(cicc, "-pragma-unroll-threshold=65536");
}

static bool declares_a_name(const struct ptx_statement *statement) {
  return statement->kind == PTX_LABEL ||
         (statement->kind == PTX_DIRECTIVE && !span_is(statement->opcode, ".loc") &&
          !span_is(statement->opcode, ".pragma"));
}

bool loop_limits_are_harmless(const struct ptx *ptx) {
  for (size_t i = 0; i < ptx->statements.count; i++) {
    const struct ptx_statement *statement = &ptx->statements.items[i];
    bool is_in_braces = statement->scope != statement->whole.bytes;
    if (statement->inline_asm && !is_in_braces && declares_a_name(statement)) return false;
  }
  return true;
}
