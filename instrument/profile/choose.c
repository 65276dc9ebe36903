#include "instrument/profile/choose.h"

#include "common/binary/demangle.h"
#include "common/scoped.h"
#include "instrument/profile/evidence.h"

enum { COST_OF_A_GATE = 6 }; /* over that of the flush that it saves */

/* For each probe, whether a function that the kernel may call has it. */
static bool *find_probes_of_callees(const struct fit *fit, size_t kernel) {
  const struct lowering *lowering = fit->lowering;
  SCOPED_FREE bool *is_reached = graph_new_marks(&fit->graph);
  is_reached[kernel] = true;
  graph_mark_callees(&fit->graph, is_reached);
  bool *is_in_callee = must_calloc(lowering->probe_count + 1ULL, sizeof *is_in_callee);
  for (size_t i = 0; i < lowering->ptx->functions.count; i++)
    if (is_reached[i] && !lowering->ptx->functions.items[i].is_kernel)
      EACH(mapping, &lowering->plans[i].mappings) is_in_callee[mapping->probe] = true;
  return is_in_callee;
}

/* It marks in `is_called` the probes of what any of them may call. */
static void choose_kernels(const struct reading *reading, const struct fit *fit, struct choice *choice,
                           bool *is_called) {
  for (size_t i = 0; i < choice->function_count; i++) {
    const struct ptx_function *function = &fit->lowering->ptx->functions.items[i];
    const struct plan *plan = &fit->lowering->plans[i];
    if (!function->is_kernel || plan->cost < COST_OF_A_GATE || stack_rule_binds(fit->rules[i])) continue;
    SCOPED_FREE char *symbol = must_strndup(function->name.bytes, function->name.size);
    SCOPED_FREE char *name = must(demangle(symbol));
    choice->is_chosen[i] = map_get(&reading->profile->kernels, hash_kernel_name(0, name));
    if (!choice->is_chosen[i]) continue;
    SCOPED_FREE bool *is_in_callee = find_probes_of_callees(fit, i);
    choice->awaited[i] = reading_find_common(reading, name, plan, is_in_callee);
    for (uint32_t probe = 0; probe < fit->lowering->probe_count; probe++)
      is_called[probe] |= is_in_callee[probe];
  }
}

/* One text serves all the kernels, so a probe that is rare in any of them stays in it, and only lowering can
 * spare the others. Both bodies call the same functions, which keep all their probes. */
static void choose_dropped(const struct lowering *lowering, const bool *is_called, struct choice *choice) {
  memset(choice->is_dropped, true, lowering->probe_count); /* what has no code never runs */
  EACH(mapping, &lowering->mappings) choice->is_dropped[mapping->probe] = false;
  for (size_t i = 0; i < choice->function_count; i++)
    if (choice->is_chosen[i])
      EACH(mapping, &lowering->plans[i].mappings) choice->is_dropped[mapping->probe] = true;
  for (size_t i = 0; i < choice->function_count; i++)
    if (choice->is_chosen[i])
      EACH(mapping, &lowering->plans[i].mappings)
        choice->is_dropped[mapping->probe] &= choice->awaited[i][mapping->probe];
  for (uint32_t probe = 0; probe < lowering->probe_count; probe++)
    choice->is_dropped[probe] &= !is_called[probe];
}

static bool awaits_any(const struct plan *plan, const bool *awaited) {
  EACH(mapping, &plan->mappings)
    if (awaited[mapping->probe]) return true;
  return false;
}

bool choice_make(const struct profile *profile, const struct unit *unit, const struct fit *fit,
                 struct choice *choice) {
  const struct lowering *lowering = fit->lowering;
  size_t count = lowering->ptx->functions.count;
  *choice =
      (struct choice){count, must_calloc(count + 1, sizeof(bool)), must_calloc(count + 1, sizeof(bool *)),
                      must_calloc(lowering->probe_count + 1ULL, sizeof(bool))};
  SCOPED(reading_free) struct reading reading = reading_start(profile, unit);
  SCOPED_FREE bool *is_called = must_calloc(lowering->probe_count + 1ULL, sizeof *is_called);
  choose_kernels(&reading, fit, choice, is_called);
  choose_dropped(lowering, is_called, choice);
  bool any = false;
  for (size_t i = 0; i < count; i++) {
    if (!choice->is_chosen[i]) continue;
    for (uint32_t probe = 0; probe < lowering->probe_count; probe++)
      choice->awaited[i][probe] |= choice->is_dropped[probe];
    any |= choice->is_chosen[i] = awaits_any(&lowering->plans[i], choice->awaited[i]);
  }
  return any;
}

void choice_free(struct choice *choice) {
  for (size_t i = 0; i < choice->function_count; i++) free(choice->awaited[i]);
  free(choice->awaited);
  free(choice->is_chosen);
  free(choice->is_dropped);
}
