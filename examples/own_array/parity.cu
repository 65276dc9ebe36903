#include "bits.h"

__host__ __device__ void note_parity(int value) {
  set(value % 2 ? ODD : EVEN);
}
