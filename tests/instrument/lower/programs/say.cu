// A small function whose flush takes more registers than it does.
#include <cstdio>

__device__ void say(int x) {
  if (x > 0) printf("%d\n", x);
}
