// As in CuTe, a loop's bound comes from layers of small functions, and only unrolling keeps `sums` in
// registers.
#define CHECK(limit) \
  if (count == limit) return 0;
#define LAYER(name, inner)                                                              \
  __device__ __forceinline__ int name(int count) {                                      \
    CHECK(1) CHECK(2) CHECK(3) CHECK(4) CHECK(5) CHECK(6) CHECK(7) return inner(count); \
  }
#define LAYERS(name, inner) \
  LAYER(name##1, inner) LAYER(name##2, name##1) LAYER(name##3, name##2) LAYER(name, name##3)

LAYERS(width, int)
LAYERS(area, width)
LAYERS(volume, area)
LAYERS(extent, volume)
LAYERS(size, extent)

__global__ void accumulate(float *data, int rounds) {
  float sums[32] = {};
  for (int round = 0; round < rounds; round++) {
#pragma unroll
    for (int i = 0; i < size(32); i++) asm volatile("add.f32 %0, %0, %0;" : "+f"(sums[i])::"memory");
  }
#pragma unroll
  for (int i = 0; i < 32; i++) data[i] = sums[i];
}
