__global__ void unloaded(int *p) { p[0] = 0; }
