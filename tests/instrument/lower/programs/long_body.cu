// Without probes, the loop is just small enough to be unrolled.
#define TIMES4(statement) statement statement statement statement

__global__ void halve(float *data) {
  float x = *data;
#pragma unroll
  for (int i = 0; i < 128; i++) {
    TIMES4(TIMES4(TIMES4(if (x > 1) x *= 0.5F;)))
    asm volatile("// one round");
  }
  *data = x;
}
