#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/system/file.h"
#include "instrument/base/workspace.h"
#include "instrument/stages/early_statements.h"
#include "instrument/stages/host_object.h"
#include "instrument/stages/leave_out.h"
#include "instrument/stages/loop_limits.h"
#include "instrument/stages/optix.h"
#include "instrument/stages/stages.h"
#include "instrument/unit/unit.h"

/* Each costs a run of cicc. After them the whole unit goes without probes. */
enum { MAX_TRIES_TO_FIT = 5 };

static const char optix_cause[] = "its device code is compiled for OptiX";

struct build {
  const struct command_line *cicc;
  struct unit unit;
  struct outcome outcome;
  struct buffer output; /* cicc's */
  struct ptx ptx;
  struct lowering lowering;
  struct targets targets;
  struct baseline baseline;
  struct fit fit;
  bool is_read, is_lowered;
  bool raises_loop_limits;
  struct error why_not;
};

static void discard_output(struct build *build) {
  fit_free(&build->fit);
  lowering_free(&build->lowering);
  ptx_free(&build->ptx);
  buffer_free(&build->output);
  outcome_free(&build->outcome);
  build->is_lowered = false;
}

/* False if cicc failed. */
static bool compile(struct build *build, const char *spelling) {
  discard_output(build);
  char *path = workspace_path("%d.ptx", getpid());
  struct command_line command = command_copy(build->cicc->words.items);
  command_set_value(&command, "-o", path);
  if (*spelling && build->raises_loop_limits) loop_limits_raise(&command);
  build->outcome = unit_compile(&build->unit, &command, spelling);
  bool compiled = outcome_is_good(&build->outcome) && file_read(path, &build->output, &build->why_not);
  build->is_read = compiled && !build->unit.settings.empty_probes &&
                   ptx_read(buffer_text(&build->output), build->output.size, &build->ptx, &build->why_not);
  build->ptx.is_relocatable = command_find(build->cicc, "--device-c");
  build->is_lowered =
      build->is_read && lowering_plan(&build->ptx, build->unit.scan.probe_count, build->unit.settings.eager,
                                      &build->lowering, &build->why_not);
  unlink(path);
  command_free(&command);
  free(path);
  return compiled;
}

static const char *reason_to_refuse(const struct build *build) {
  if (command_find(build->cicc, "-olto") || command_find(build->cicc, "-lto"))
    return "its device code is compiled for link-time optimisation";
  return command_find(build->cicc, "--emit-optix-ir") ? optix_cause : NULL;
}

/* If not, its probes are in host functions, which seldom become device code. */
static bool has_device_probes(const struct scan *scan) {
  for (size_t i = 0; i < scan->functions.count; i++)
    if (!scan->functions.items[i].only_if_generated && scan->functions.items[i].entry_probe != NOTES_NO_PROBE)
      return true;
  return false;
}

static bool compile_without_probes(struct build *build, const char *cause) {
  unit_refuse(&build->unit, cause);
  return compile(build, "");
}

/* From the cheapest probes to the most robust, and then none. */
static bool compile_somehow(struct build *build) {
  struct unit *unit = &build->unit;
  unit->options.unoptimised =
      command_find(build->cicc, "-O0") || command_find(build->cicc, "--Ofast-compile=max");
  unit->options.every_statement = unit->settings.eager;
  if (!unit->options.refusal) unit->options.refusal = reason_to_refuse(build);
  unit_scan(unit);
  if (!unit->scan.edits.count) return compile(build, "");
  bool expects_probes = has_device_probes(&unit->scan) && !unit->settings.empty_probes;
  if (expects_probes) baseline_start_early(&build->baseline);
  build->raises_loop_limits = expects_probes && !unit->options.unoptimised;
  bool needs_markers = unit->options.unoptimised || unit->settings.eager;
  const char *spelling = needs_markers ? "markers" : "words";
  if (!compile(build, spelling)) return false;
  if (unit->settings.empty_probes) return true;
  if (build->is_read && is_for_optix(&build->ptx, &unit->tokens))
    return compile_without_probes(build, optix_cause);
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

static bool may_differ_from_plain(const struct build *build) {
  return build->is_lowered && build->ptx.functions.count &&
         (build->lowering.word_count || (build->unit.scan.edits.count && build->raises_loop_limits));
}

static bool needs_more_probes(struct build *build) {
  return build->is_lowered && early_statements_learn(&build->lowering, &build->unit);
}

/* So that a thread that ends early reports just what it ran. */
static bool compile_for_early_ends(struct build *build) {
  do
    if (!compile_somehow(build)) return false;
  while (needs_more_probes(build));
  return true;
}

/* Leaves out the probes with which a launch that works plain could fail. */
static bool compile_to_fit(struct build *build) {
  for (int tries = 1; compile_for_early_ends(build);) {
    if (!may_differ_from_plain(build)) return true;
    if (!baseline_finish(&build->baseline, &build->why_not) ||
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

static bool write_output(const struct build *build, const struct buffer *contents) {
  const char *path = command_value(build->cicc, "-o");
  struct error error;
  if (!strcmp(path, "-")) return file_write_descriptor(STDOUT_FILENO, contents->data, contents->size);
  return !contents->failed && file_write(path, contents->data, contents->size, &error);
}

static bool write_probed(const struct build *build, uint64_t id, const struct buffer *notes) {
  const struct targets *targets = &build->targets;
  struct buffer text = {0};
  fit_write(&build->fit, targets->ships_ptx ? CAPS_FOR_DRIVER : 0, id, notes, &text);
  bool written = write_output(build, &text);
  for (size_t i = 0; written && i < targets->list.count && targets->list.items[i].has_cubin; i++) {
    struct buffer own = {0};
    fit_write(&build->fit, i, id, notes, &own);
    if (strcmp(buffer_text(&own), buffer_text(&text)) != 0)
      written =
          stage_ptxas_substitute(command_value(build->cicc, "-o"), &text, targets->list.items[i].arch, &own);
    buffer_free(&own);
  }
  buffer_free(&text);
  return written;
}

static bool write_without_probes(const struct build *build) {
  if (!build->is_lowered) return write_output(build, &build->output);
  if (build->baseline.is_read) return write_output(build, &build->baseline.text);
  struct buffer text = {0};
  lowering_write_bare(&build->lowering, &text);
  bool written = write_output(build, &text);
  buffer_free(&text);
  return written;
}

static bool deliver(struct build *build) {
  const char *target = strchr(command_value(build->cicc, "-arch"), '_');
  char *arch = must_printf("sm%s", target ? target : "");
  bool has_host_object = getenv(HAS_HOST_OBJECT_VARIABLE);
  struct buffer notes = {0};
  uint64_t id = 0;
  bool has_notes =
      unit_write_notes(&build->unit, arch, build->is_lowered ? &build->lowering : NULL, &notes, &id);
  bool written = build->is_lowered && has_notes ? write_probed(build, id, has_host_object ? NULL : &notes)
                                                : write_without_probes(build);
  /* Notes without sites still name the headers that only this side includes. */
  bool needs_notes = has_notes || !build->unit.settings.empty_probes;
  bool delivered =
      written && (!needs_notes || !has_host_object || host_object_add_notes(build->cicc, arch, &notes));
  buffer_free(&notes);
  free(arch);
  return delivered;
}

int stage_cicc(const struct command_line *cicc) {
  struct build build = {.cicc = cicc, .baseline.cicc = cicc, .fit.lowering = &build.lowering};
  if (!unit_read(cicc, SIDE_DEVICE, &build.unit)) {
    unit_free(&build.unit);
    return subprocess_become(cicc->words.items);
  }
  struct buffer steps = {0};
  workspace_read(STEPS_FILE, &steps);
  targets_find(buffer_text(&steps), cicc, &build.targets);
  buffer_free(&steps);
  bool built = compile_to_fit(&build) && deliver(&build);
  baseline_free(&build.baseline);
  outcome_show(&build.outcome);
  int status = status_to_end_with(build.outcome.status);
  discard_output(&build);
  targets_free(&build.targets);
  free(build.unit.options.may_fail);
  unit_free(&build.unit);
  return status || built ? status : EXIT_FAILURE;
}
