/* Reads the arrays of fake_driver.c, with this file standing in for one that nvcc compiled. */
#include "show.h"

enum { OWN_CONTEXT = 4, WORDS = 129, EVER = 4, VISIBLE = EVER + WORDS };
extern uint32_t fake_arrays[][4 + 2 * WORDS];
extern int fake_retained, fake_failure;
int cuCtxGetCurrent(uintptr_t *context);
int cuCtxSetCurrent(uintptr_t context);

static int locate(unsigned long long *array) {
  uintptr_t context;
  cuCtxGetCurrent(&context);
  *array = (uintptr_t)fake_arrays[context];
  return 0;
}

int main(void) {
  cucov_unit_.locate = locate;
  for (int context = 1; context <= OWN_CONTEXT; context++)
    fake_arrays[context][EVER + context] = fake_arrays[context][VISIBLE + context] = 2;
  cuCtxSetCurrent(OWN_CONTEXT);
  show("all", CUCOV_DEVICE);
  fake_failure = 700;
  show("first faulted", CUCOV_DEVICE);
  fake_failure = 0;
  printf("reset: %d\n", cucov_reset());
  show("after reset", CUCOV_DEVICE);

  uintptr_t context;
  cuCtxGetCurrent(&context);
  printf("ever: %u\ncontext: %d\nretained: %d\n", fake_arrays[3][EVER + 3], (int)context, fake_retained);
  return 0;
}
