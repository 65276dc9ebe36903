#include "instrument/fit/caps.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "instrument/fit/occupancy.h"

bool caps_measure(struct caps *caps, struct baseline *baseline, const bool *needed, struct error *error) {
  baseline_measure(baseline, caps->targets, needed);
  caps->plain = baseline->usages.items;
  caps->has_grid_barrier =
      strstr(buffer_text(&baseline->text), "%envreg"); /* how a cooperative launch passes it */
  /* Any other that fails is a GPU that this toolkit lacks, or on which this PTX cannot run. */
  for (size_t i = 0; i < caps->targets->list.count; i++)
    if (caps->targets->list.items[i].has_cubin && caps->plain[i].has_failed)
      return failure(error, "ptxas failed on the plain build that sets its register caps");
  return true;
}

/* Without -rdc a kernel's cap holds for its callees. One with setmaxnreg takes all that its bounds allow. */
bool caps_apply_to(const struct caps *caps, const struct ptx_function *function) {
  return function->is_kernel ? !ptx_has_instruction(function, "setmaxnreg") : caps->targets->is_relocatable;
}

unsigned caps_allowed(const struct caps *caps, const struct ptx_function *function, size_t target) {
  unsigned plain = usage_registers(&caps->plain[target], function->name);
  if (!function->is_kernel) return registers_allowed_in_callee(plain);
  return registers_allowed_in_kernel(plain, target_number(&caps->targets->list.items[target]));
}

static bool has_bounds(const struct ptx_function *function) {
  return span_holds(function->head, ".maxntid") || span_holds(function->head, ".reqntid");
}

/* A cap overrides these limits even upwards. Launch bounds override -maxrregcount, and end on a step. */
static unsigned users_limit(const struct caps *caps, const struct ptx_function *function) {
  uint32_t limit = has_bounds(function) ? UINT32_MAX : caps->targets->register_limit;
  struct span own = ptx_head_value(function, ".maxnreg");
  if (own.size) ptx_number(own, &limit);
  return registers_allowed_in_callee(limit);
}

/* The program may give the driver a limit, so that its launches fit, and a cap overrides that. With this many
 * any block fits. So does any grid, where blocks wait for each other. */
static unsigned limit_for_any_launch(const struct caps *caps, const struct ptx_function *function) {
  bool is_open = function->is_kernel && caps->targets->is_loaded_by_program && !has_bounds(function) &&
                 !ptx_head_value(function, ".maxnreg").size && caps->targets->register_limit == UINT_MAX;
  return !is_open ? UINT_MAX : caps->has_grid_barrier ? REGISTERS_ALWAYS_FREE : REGISTERS_FOR_ANY_BLOCK;
}

static unsigned plain_step(const struct caps *caps, const struct ptx_function *function, size_t target) {
  unsigned registers = 0;
  for (size_t i = 0; i < caps->targets->list.count; i++) {
    bool counts = target == CAPS_FOR_DRIVER ? caps->targets->list.items[i].is_for_driver : i == target;
    if (!counts || caps->plain[i].has_failed) continue;
    unsigned allowed = caps_allowed(caps, function, i);
    if (!registers || allowed < registers) registers = allowed;
  }
  return registers;
}

struct cap caps_choose(const struct caps *caps, const struct ptx_function *function, size_t target) {
  unsigned registers = plain_step(caps, function, target), limit = users_limit(caps, function);
  if (target == CAPS_FOR_DRIVER && limit_for_any_launch(caps, function) < limit)
    limit = limit_for_any_launch(caps, function);
  /* .maxnreg would bind callees in other units too, which nvlink then refuses. */
  bool is_local =
      !function->is_kernel || (caps->targets->is_relocatable && ptx_has_instruction(function, "call"));
  return (struct cap){registers < limit ? registers : limit, is_local};
}

bool caps_could_lift_a_limit(const struct caps *caps, const struct ptx_function *kernel) {
  return !has_bounds(kernel) && plain_step(caps, kernel, CAPS_FOR_DRIVER) > REGISTERS_ALWAYS_FREE;
}
