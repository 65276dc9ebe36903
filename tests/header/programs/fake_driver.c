/* A libcuda.so.1 with three devices, of which the second is idle, and a context that the program made.
 * Device memory is host memory, and a context is the number of its array. */
#include <stdint.h>
#include <string.h>

enum { OWN_CONTEXT = 4, WORDS = 129 };
uint32_t fake_arrays[OWN_CONTEXT + 1][4 + 2 * WORDS];
int fake_retained, fake_failure;
static _Thread_local uintptr_t current;

int cuDeviceGetCount(int *count) {
  return *count = 3, 0;
}
int cuDeviceGet(int *device, int ordinal) {
  return *device = ordinal, 0;
}
int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active) {
  return *flags = 0, *active = device != 1, 0;
}
int cuDevicePrimaryCtxRetain(uintptr_t *context, int device) {
  return *context = device + 1, fake_retained++, 0;
}
int cuDevicePrimaryCtxRelease_v2(int device) {
  return (void)device, fake_retained--, 0;
}
int cuCtxGetCurrent(uintptr_t *context) {
  return *context = current, 0;
}
int cuCtxSetCurrent(uintptr_t context) {
  return current = context, 0;
}
int cuCtxSynchronize(void) {
  return current == 1 ? fake_failure : 0;
}
int cuMemcpyDtoH_v2(void *to, const void *from, size_t size) {
  return memcpy(to, from, size), 0;
}
int cuMemsetD32_v2(uint32_t *to, unsigned value, size_t count) {
  while (count) to[--count] = value;
  return 0;
}
