#include "instrument/fit/caps.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "instrument/fit/occupancy.h"

/* The first targets are those that need a count of their own: the cubins', or else any one. */
static size_t count_first_targets(const struct targets *targets) {
  size_t count = targets->list.count > 0;
  while (count < targets->list.count && targets->list.items[count].has_cubin) count++;
  return count;
}

/* `needed` has a flag for each function, or is NULL for all of them. */
static void measure(struct caps *caps, const struct buffer *text, const bool *needed, size_t first,
                    size_t end) {
  struct buffer kernels = needed ? usage_list_kernels(caps->ptx, needed) : (struct buffer){0};
  struct usage_request *requests = must_calloc(end - first + 1, sizeof *requests);
  for (size_t i = first; i < end; i++)
    requests[i - first] =
        (struct usage_request){&caps->targets->list.items[i], text, kernels.data, &caps->plain[i]};
  if (!needed || kernels.size) usage_measure(caps->targets, requests, end - first);
  free(requests);
  buffer_free(&kernels);
}

/* A kernel that fits the strictest cap on the first target is measured no further. Its other counts stay
 * unknown, which gives it that cap. */
static void measure_sparingly(struct caps *caps, const struct buffer *text, const bool *needed) {
  size_t first_count = count_first_targets(caps->targets);
  measure(caps, text, needed, 0, first_count);
  bool *is_large = must_calloc(caps->ptx->functions.count + 1, sizeof *is_large);
  for (size_t i = 0; i < caps->ptx->functions.count; i++)
    is_large[i] = needed[i] &&
                  (caps->plain->has_failed ||
                   usage_registers(caps->plain, caps->ptx->functions.items[i].name) > REGISTERS_ALWAYS_FREE);
  measure(caps, text, is_large, first_count, caps->targets->list.count);
  free(is_large);
}

bool caps_measure(struct caps *caps, const struct buffer *plain_text, const bool *needed,
                  struct error *error) {
  size_t count = caps->targets->list.count;
  caps->has_grid_barrier =
      strstr(buffer_text(plain_text), "%envreg"); /* how a cooperative launch passes it */
  caps->plain = must_calloc(count + 1, sizeof *caps->plain);
  if (needed)
    measure_sparingly(caps, plain_text, needed);
  else
    measure(caps, plain_text, NULL, 0, count);
  /* Any other that fails is a GPU that this toolkit lacks, or on which this PTX cannot run. */
  for (size_t i = 0; i < count; i++)
    if (caps->targets->list.items[i].has_cubin && caps->plain[i].has_failed)
      return failure(error, "ptxas failed on the plain build that sets its register caps");
  return true;
}

void caps_free(struct caps *caps) {
  for (size_t i = 0; caps->plain && i < caps->targets->list.count; i++) usage_free(&caps->plain[i]);
  free(caps->plain);
  caps->plain = NULL;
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
