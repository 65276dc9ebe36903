#include "collector/arrays/targets.h"

#include <string.h>

#include "common/binary/arch.h"

enum { MAX_KINDS = 16 };

struct gpu_kinds {
  int capabilities[MAX_KINDS];
  size_t count;
};

static const char other_gpu[] = "built for a GPU that the process did not use";
static const char not_started[] = "the process did not start CUDA";

static struct {
  struct gpu_kinds visible, used;
  bool cuda_started, is_idle_on_gpu_machine;
  const char *failure_cause, *idle_cause;
  unsigned revision;
} state = {.idle_cause = not_started};

unsigned targets_revision(void) {
  return state.revision;
}

void targets_note_cuda_started(void) {
  state.cuda_started = true;
  state.revision++;
}

void targets_give_up(const char *cause) {
  state.failure_cause = cause;
  arrays_set_cause_of_carried_units(cause);
  state.revision++;
}

void targets_note_machine(bool has_gpu, bool driver_loaded) {
  /* With the driver loaded, another tool may have taken the collector's place. */
  bool is_idle = has_gpu && !driver_loaded;
  const char *cause = has_gpu ? not_started : "the machine has no GPU, or no NVIDIA driver";
  state.revision += is_idle != state.is_idle_on_gpu_machine || cause != state.idle_cause;
  state.is_idle_on_gpu_machine = is_idle;
  state.idle_cause = cause;
}

void targets_note_loaded(struct array *unit) {
  state.revision += !unit->loaded;
  unit->loaded = true;
}

void targets_add_gpu(int capability, bool is_used) {
  struct gpu_kinds *kinds = is_used ? &state.used : &state.visible;
  for (size_t i = 0; i < kinds->count; i++)
    if (kinds->capabilities[i] == capability) return;
  if (kinds->count < MAX_KINDS) kinds->capabilities[kinds->count++] = capability;
  state.revision++;
}

const char *targets_common_cause(void) {
  if (state.failure_cause) return state.failure_cause;
  if (!state.cuda_started) return state.is_idle_on_gpu_machine ? NULL : state.idle_cause;
  return state.visible.count || state.used.count ? NULL : "the process found no GPU";
}

static bool is_best_for(const struct device_target *target, const struct device_target *all, size_t count,
                        int capability) {
  for (size_t i = 0; i < count; i++)
    if (!arch_is_chosen(target->arch, all[i].arch, capability)) return false;
  return true;
}

static const char *cause_of(const struct device_target *target, const struct device_target *all,
                            size_t count) {
  if (state.failure_cause) return state.failure_cause;
  if (target->unit->loaded || !strcmp(target->arch, NOTES_ANY_ARCH)) return NULL;
  if (targets_common_cause()) return targets_common_cause();
  if (!state.cuda_started) return count == 1 ? NULL : not_started;

  const struct gpu_kinds *kinds = state.used.count ? &state.used : &state.visible;
  for (size_t i = 0; i < count; i++)
    if (all[i].unit->loaded && kinds->count == 1) return other_gpu;
  for (size_t i = 0; i < kinds->count; i++)
    if (is_best_for(target, all, count, kinds->capabilities[i])) return NULL;
  return other_gpu;
}

void targets_declare(const struct device_target *targets, size_t count) {
  for (size_t i = 0; i < count; i++)
    array_declare_unit(targets[i].unit, &targets[i].notes, cause_of(&targets[i], targets, count));
}
