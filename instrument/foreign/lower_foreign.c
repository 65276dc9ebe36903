#include "instrument/foreign/lower_foreign.h"

#include "common/binary/arch.h"
#include "common/scoped.h"
#include "common/system/file.h"
#include "instrument/fit/occupancy.h"
#include "instrument/fit/stack_rules.h"

/* One with setmaxnreg takes all that its bounds allow. A cap would override the kernel's own even upwards.
 * A callee has a count only if it was linked in from another module. */
static bool choose_caps(const char *path, const struct ptx *ptx, const char *arch, struct cap *caps,
                        struct error *error) {
  SCOPED(buffer_free) struct buffer bytes = {0};
  struct elf cubin;
  if (!file_read(path, &bytes, error)) return false;
  if (!elf_open(&cubin, bytes.data, bytes.size)) return failure(error, "%s is no cubin", path);
  EACH(function, &ptx->functions) {
    struct cap *cap = &caps[function - ptx->functions.items];
    uint32_t plain = registers_of(&cubin, function->name), own = UINT32_MAX;
    if (!function->is_kernel && plain) *cap = (struct cap){registers_allowed_in_callee(plain), true};
    if (!function->is_kernel || ptx_has_instruction(function, "setmaxnreg")) continue;
    if (!plain) return failure(error, "%s lacks the kernel %.*s", path, SPAN(function->name));
    struct span limit = ptx_head_value(function, ".maxnreg");
    if (limit.size) ptx_number(limit, &own);
    unsigned allowed = registers_allowed_in_kernel(plain, (unsigned)arch_capability(arch));
    cap->registers = allowed < own ? allowed : own;
  }
  return true;
}

static bool check_stack(const struct ptx *ptx, struct error *error) {
  SCOPED(graph_free) struct call_graph graph = {0};
  graph_read(ptx, &graph);
  SCOPED_FREE enum stack_rule *rules = stack_rules_find(&graph, false);
  for (size_t i = 0; i < ptx->functions.count; i++)
    if (stack_rule_binds(rules[i]))
      return failure(error, "they would take stack space that a recursion may need");
  return true;
}

bool lower_foreign(const char *ptx_path, const char *plain_cubin, const struct site_list *list,
                   struct buffer *out, struct error *error) {
  SCOPED(buffer_free) struct buffer text = {0}, notes = {0};
  SCOPED(ptx_free) struct ptx ptx = {0};
  SCOPED(lowering_free) struct lowering lowering = {0};
  uint64_t id = 0;
  if (!file_read(ptx_path, &text, error) || !ptx_read(buffer_text(&text), text.size, &ptx, error) ||
      !check_stack(&ptx, error) ||
      !lowering_plan(&ptx, list->notes.probe_count, list->notes.eager, &lowering, error))
    return false;
  SCOPED_FREE struct cap *caps = must_calloc(ptx.functions.count + 1, sizeof *caps);
  if (plain_cubin && !choose_caps(plain_cubin, &ptx, list->notes.arch, caps, error)) return false;
  build_notes(list, &lowering, &notes, &id);
  lowering_write(&lowering, id, &notes, caps, out);
  return true;
}
