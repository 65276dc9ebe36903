#include <cstdio>

#include "scale.h"

__global__ void scale(int value) {
  if (debugging) {
    printf("scaling %d gives %d\n", value, 2 * value);
  } else {
    printf("%d\n", 2 * value);
  }
}
