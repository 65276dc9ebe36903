// A module without probes, whose kernel waits for the host.
extern "C" __global__ void spin(volatile int *flag) {
  while (!*flag) {
  }
}
