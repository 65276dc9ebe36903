#include "show.h"

__global__ void in_plugin() {
  CUCOV_HIT(90);
}

extern "C" void run_plugin() {
  in_plugin<<<1, 1>>>();
  show("from the plugin", CUCOV_DEVICE);
}
