/* Decides which device code this process measures. Code is measured, and so missed unless it ran, if it was
 * built for a GPU that the process has and the collector was watching. Anything else gets a cause. */
#pragma once

#include "collector/arrays/arrays.h"
#include "store/shard/writer.h"

/* One of the targets that a source file was compiled for. */
struct device_target {
  struct array *unit;
  struct notes_blob notes;
  const char *arch;
};

void targets_note_cuda_started(void);

/* Nothing on the device is measured from now on. `cause` must be a literal. */
void targets_give_up(const char *cause);

/* What the process had, if it has not started CUDA when an object leaves. */
void targets_note_machine(bool has_gpu, bool driver_loaded);

/* `capability` is 90 for sm_90. Once any GPU is `used`, the others do not count. */
void targets_add_gpu(int capability, bool used);

/* Rises whenever a verdict may have changed. */
unsigned targets_revision(void);
void targets_note_loaded(struct array *unit);

/* Why no device code is measured, or NULL. */
const char *targets_common_cause(void);

/* Declares each of a file's targets to the shard. */
void targets_declare(const struct device_target *targets, size_t count);
