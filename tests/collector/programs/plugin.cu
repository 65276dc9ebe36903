// Built as a library, and as modules for the driver API.
#include <cucov.h>

extern "C" __global__ void in_plugin(int probe) {
  CUCOV_HIT(probe);
}

extern "C" void launch_in_plugin(int probe) {
  in_plugin<<<1, 1>>>(probe);
}
