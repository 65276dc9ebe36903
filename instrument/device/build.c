#include "instrument/device/build.h"

#include "instrument/device/early_statements.h"
#include "instrument/device/leave_out.h"
#include "instrument/device/loop_limits.h"
#include "instrument/device/optix.h"

/* Each costs a compile. After them the whole unit goes without probes. */
enum { MAX_TRIES_TO_FIT = 5 };

void device_build_discard(struct device_build *build) {
  fit_free(&build->fit);
  lowering_free(&build->lowering);
  ptx_free(&build->ptx);
  buffer_free(&build->output);
  outcome_free(&build->outcome);
  build->is_lowered = false;
}

/* For device code nvcc ignores the attribute `weak`. */
static bool declares_weak(const struct tokens *tokens) {
  EACH(token, &tokens->list) {
    struct span text = {tokens->text + token->offset, token->length};
    if (span_is(text, "nv_weak") || span_is(text, "__nv_weak__")) return true;
  }
  return false;
}

/* False if the compiler failed. */
static bool compile(struct device_build *build, const char *spelling) {
  device_build_discard(build);
  bool compiled = build->compiler.compile(build, spelling);
  build->is_read = compiled && !build->unit.settings.empty_probes &&
                   ptx_read(buffer_text(&build->output), build->output.size, &build->ptx, &build->why_not);
  build->ptx.is_relocatable = build->unit.options.relocatable;
  build->ptx.has_overridable = build->ptx.is_relocatable && declares_weak(&build->unit.tokens);
  build->is_lowered =
      build->is_read && lowering_plan(&build->ptx, build->unit.scan.probe_count, build->unit.settings.eager,
                                      &build->lowering, &build->why_not);
  return compiled;
}

/* If not, its probes are in host functions, which seldom become device code. */
static bool has_device_probes(const struct scan *scan) {
  for (size_t i = 0; i < scan->functions.count; i++)
    if (!scan->functions.items[i].only_if_generated && scan->functions.items[i].entry_probe != NOTES_NO_PROBE)
      return true;
  return false;
}

static bool compile_without_probes(struct device_build *build, const char *cause) {
  unit_refuse(&build->unit, cause);
  return compile(build, "");
}

/* From the cheapest probes to the most robust, and then none. */
static bool compile_somehow(struct device_build *build) {
  struct unit *unit = &build->unit;
  unit->options.every_statement = unit->settings.eager;
  unit_scan(unit);
  if (!unit->scan.edits.count) return compile(build, "");
  bool expects_probes = has_device_probes(&unit->scan) && !unit->settings.empty_probes;
  if (expects_probes && build->compiler.start_baseline) build->compiler.start_baseline(build);
  if (expects_probes) early_statements_guess(unit);
  build->raises_loop_limits = expects_probes && !unit->options.unoptimised;
  bool needs_markers = unit->options.unoptimised || unit->settings.eager;
  const char *spelling = needs_markers ? "markers" : "words";
  if (!compile(build, spelling)) return false;
  if (unit->settings.empty_probes) return true;
  if (build->is_read && is_for_optix(&build->ptx, &unit->tokens))
    return compile_without_probes(build, CAUSE_OPTIX);
  if (build->raises_loop_limits && !(build->is_read && loop_limits_are_harmless(&build->ptx))) {
    build->raises_loop_limits = false;
    if (!compile(build, spelling)) return false;
  }
  if (build->lowering.has_hidden_flow && !unit->options.every_statement) {
    unit->options.every_statement = true;
    unit_scan(unit);
    if (!compile(build, "markers")) return false;
  } else if (!build->is_lowered && !needs_markers && !compile(build, "markers")) {
    return false;
  }
  return build->is_lowered || compile_without_probes(build, build->why_not.message);
}

static bool may_differ_from_plain(const struct device_build *build) {
  return build->is_lowered && build->ptx.functions.count &&
         (build->lowering.word_count || (build->unit.scan.edits.count && build->raises_loop_limits));
}

static bool needs_more_probes(struct device_build *build) {
  return build->is_lowered && early_statements_learn(&build->lowering, &build->unit);
}

/* So that a thread that ends early reports just what it ran. */
static bool compile_for_early_ends(struct device_build *build) {
  do
    if (!compile_somehow(build)) return false;
  while (needs_more_probes(build));
  return true;
}

/* Leaves out the probes with which a launch that works plain could fail. */
bool device_build_run(struct device_build *build) {
  build->fit.lowering = &build->lowering;
  for (int tries = 1; compile_for_early_ends(build);) {
    if (!may_differ_from_plain(build)) return true;
    if (!build->compiler.finish_baseline(build) ||
        !fit_find(&build->lowering, &build->targets, &build->baseline, &build->fit, &build->why_not))
      return compile_without_probes(build, build->why_not.message);
    const char *cause = leave_out_cause(&build->fit);
    if (!cause && needs_more_probes(build)) continue;
    if (!cause) return true;
    if (tries++ == MAX_TRIES_TO_FIT || !leave_out_functions(&build->fit, &build->unit))
      return compile_without_probes(build, cause);
  }
  return false;
}

bool device_build_notes(const struct device_build *build, const char *arch, struct buffer *notes,
                        uint64_t *id) {
  return unit_write_notes(&build->unit, arch, build->is_lowered ? &build->lowering : NULL, notes, id);
}

void device_build_free(struct device_build *build) {
  baseline_free(&build->baseline);
  device_build_discard(build);
  targets_free(&build->targets);
  free(build->unit.options.may_fail);
  unit_free(&build->unit);
}
