#include "collector/gpu/gpus.h"

#include <stdatomic.h>
#include <stdio.h>

#include "collector/arrays/targets.h"
#include "collector/base/output.h"

static int attribute(CUdevice device, CUdevice_attribute which) {
  int value = 0;
  return cuda.cuDeviceGetAttribute(&value, which, device) ? 0 : value;
}

int gpu_capability(CUdevice device) {
  return 10 * attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
         attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

void gpus_survey(void) {
  static atomic_bool done;
  int count = 0;
  if (done || cuda.cuDeviceGetCount(&count)) return;
  for (int i = 0; i < count; i++) {
    CUdevice device;
    int capability = cuda.cuDeviceGet(&device, i) ? 0 : gpu_capability(device);
    if (capability) WITH_LOCK(targets_add_gpu(capability, false));
  }
  done = true;
}

void gpus_note_used(CUdevice device) {
  char name[256] = "", arch[16], driver[32], toolkit[32] = "";
  int capability = gpu_capability(device);
  if (!capability) return;
  cuda.cuDeviceGetName(name, sizeof name - 1, device);
  snprintf(arch, sizeof arch, "sm_%d", capability);
  snprintf(driver, sizeof driver, "CUDA %d.%d", cuda.version / 1000, cuda.version % 1000 / 10);
  if (cuda.cupti_version) snprintf(toolkit, sizeof toolkit, "CUPTI %d", cuda.cupti_version);
  HOLD_MAIN_LOCK;
  targets_add_gpu(capability, true);
  if (output_shard()) shard_add_gpu(output_shard(), &(struct shard_gpu){name, arch, driver, toolkit, device});
}

uint64_t gpu_resident_threads(CUdevice device) {
  return (uint64_t)attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) *
         attribute(device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
}
