#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "instrument/baseline.h"
#include "instrument/host_object.h"
#include "instrument/loop_limits.h"
#include "instrument/stage.h"
#include "instrument/unit_notes.h"
#include "instrument/workspace.h"

struct build {
  const struct command_line *cicc;
  struct unit unit;
  struct outcome outcome;
  struct buffer output; /* cicc's */
  struct ptx ptx;
  struct lowering lowering;
  bool is_read, is_lowered;
  bool raises_loop_limits;
  struct error why_not;
};

static void discard_output(struct build *build) {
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
  if (command_find(build->cicc, "--emit-optix-ir") || strstr(buffer_text(&build->unit.text), "_optix_"))
    return "its device code is compiled for OptiX";
  return NULL;
}

/* From the cheapest probes to the most robust, and then none. */
static bool compile_somehow(struct build *build) {
  struct unit *unit = &build->unit;
  unit->options.unoptimised =
      command_find(build->cicc, "-O0") || command_find(build->cicc, "--Ofast-compile=max");
  build->raises_loop_limits = !unit->options.unoptimised && !unit->settings.empty_probes;
  unit->options.every_statement = unit->settings.eager;
  if (!unit->options.refusal) unit->options.refusal = reason_to_refuse(build);
  unit_scan(unit);
  if (!unit->scan.edits.count) return compile(build, "");
  bool needs_markers = unit->options.unoptimised || unit->settings.eager;
  const char *spelling = needs_markers ? "markers" : "words";
  if (!compile(build, spelling)) return false;
  if (unit->settings.empty_probes) return true;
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
  if (build->is_lowered) return true;
  unit_refuse(unit, build->why_not.message);
  return compile(build, "");
}

static void note_exits_seen_by_other_units(struct build *build) {
  if (!build->is_lowered || !build->lowering.has_hidden_flow || build->unit.settings.eager ||
      !command_find(build->cicc, "--device-c"))
    return;
  for (size_t i = 0; i < build->ptx.functions.count; i++) {
    const struct ptx_function *function = &build->ptx.functions.items[i];
    if (function->is_kernel || !(function->is_visible || function->is_weak)) continue;
    LIST_ADD(
        &build->unit.problems,
        must_printf("inline PTX in %s can end a thread, which then does not report what it ran in callers in "
                    "other units; build those with CUCOV_EAGER=1",
                    build->unit.sources.main_path));
    return;
  }
}

static bool write_output(const struct build *build, const struct buffer *contents) {
  const char *path = command_value(build->cicc, "-o");
  struct error error;
  if (!strcmp(path, "-")) return file_write_descriptor(STDOUT_FILENO, contents->data, contents->size);
  return !contents->failed && file_write(path, contents->data, contents->size, &error);
}

static bool deliver(struct build *build) {
  const char *target = strchr(command_value(build->cicc, "-arch"), '_');
  char *arch = must_printf("sm%s", target ? target : "");
  bool has_host_object = getenv(HAS_HOST_OBJECT_VARIABLE);
  struct buffer notes = {0};
  struct buffer lowered = {0};
  uint64_t id = 0;
  note_exits_seen_by_other_units(build);
  bool has_notes =
      unit_write_notes(&build->unit, arch, build->is_lowered ? &build->lowering : NULL, &notes, &id);
  if (build->is_lowered && has_notes) {
    lowering_write(&build->lowering, id, has_host_object ? NULL : &notes, &lowered);
    if (build->lowering.word_count) baseline_keep(id, &build->lowering, build->cicc);
  } else if (build->is_lowered) {
    lowering_write_bare(&build->lowering, &lowered);
  }
  bool delivered = write_output(build, build->is_lowered ? &lowered : &build->output) &&
                   (!has_notes || !has_host_object || host_object_add_notes(build->cicc, arch, &notes));
  buffer_free(&lowered);
  buffer_free(&notes);
  free(arch);
  return delivered;
}

int stage_device(const struct command_line *cicc) {
  struct build build = {.cicc = cicc};
  if (!unit_read(cicc, SIDE_DEVICE, &build.unit)) {
    unit_free(&build.unit);
    return process_become(cicc->words.items);
  }
  bool built = compile_somehow(&build) && deliver(&build);
  outcome_show(&build.outcome);
  int status = status_to_end_with(build.outcome.status);
  discard_output(&build);
  unit_free(&build.unit);
  return status || built ? status : EXIT_FAILURE;
}
