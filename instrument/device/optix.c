#include "instrument/device/optix.h"

#include "instrument/base/workspace.h"

#define INTRINSIC "_optix_"

static bool calls_intrinsic(const struct ptx *ptx) {
  EACH(statement, &ptx->statements) {
    if (!statement->inline_asm || !ptx_is(statement, "call")) continue;
    struct span callee = ptx_operand(statement, span_starts_with(statement->operands, "("));
    if (span_starts_with(callee, INTRINSIC)) return true;
  }
  return false;
}

static bool is_program(const struct ptx_function *function) {
  static const char *const kinds[] = {
      "__raygen__",       "__miss__",      "__closesthit__",      "__anyhit__",
      "__intersection__", "__exception__", "__direct_callable__", "__continuation_callable__"};
  for (size_t i = 0; i < LENGTH(kinds); i++)
    if (span_starts_with(function->name, kinds[i])) return true;
  return false;
}

/* As the inline PTX in OptiX's headers does. */
static bool names_intrinsic(const struct tokens *tokens) {
  EACH(token, &tokens->list) {
    struct span text = {tokens->text + token->offset, token->length};
    if (token->symbol == S_LITERAL && span_starts_with(text, "\"call") && span_holds(text, " " INTRINSIC))
      return true;
  }
  return false;
}

bool is_for_optix(const struct ptx *ptx, const struct tokens *tokens) {
  bool is_library = !getenv(HAS_HOST_OBJECT_VARIABLE); /* of functions for the programs of other modules */
  EACH(function, &ptx->functions) {
    if (is_program(function)) return true;
    is_library &= !function->is_kernel;
  }
  return calls_intrinsic(ptx) || (is_library && names_intrinsic(tokens));
}
