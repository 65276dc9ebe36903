#include "bits.h"

__host__ __device__ void note_sign(int value) {
  if (value < 0)
    set(NEGATIVE);
  else if (value == 0)
    set(ZERO);
  else
    set(POSITIVE);
}
