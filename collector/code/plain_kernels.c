#include "collector/code/plain_kernels.h"

#include "collector/base/driver.h"
#include "collector/base/output.h"
#include "collector/code/cubins.h"
#include "collector/code/jit_kernels.h"
#include "collector/code/kernel_names.h"

void plain_kernels_note(const char *name) {
  if (!name || is_own_kernel(name)) return;
  bool has_probes = (kernel_name_find(name) || cubins_have_kernel(name)) && !kernel_name_is_plain(name);
  if (!has_probes) jit_kernels_note_plain_launch();
  if (!has_probes && output_shard()) shard_add_plain_kernel(output_shard(), name);
}
