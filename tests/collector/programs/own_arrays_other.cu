// Without -rdc=true, this file's array is not the one in own_arrays.cu.
static __device__ unsigned char bits[7];

static __global__ void set_other(int probe) {
  bits[probe / 8] |= 1 << probe % 8;
}

void set_in_other_file(int probe) {
  set_other<<<1, 1>>>(probe);
}
