// A program that keeps its own coverage bits. cucov reads them with no rebuild:
//   CUCOV_ARRAY=deviceArray,hostArray cucov run -- ./own_array_device
#pragma once

#ifdef MANAGED
#define ON_DEVICE __managed__
#else
#define ON_DEVICE __device__
#endif

extern ON_DEVICE unsigned char deviceArray[7];
extern unsigned char hostArray[7];

// A byte each, since threads that set bits of one byte without atomics would race.
enum Bit { EVEN = 0, ODD = 9, NEGATIVE = 18, ZERO = 27, POSITIVE = 55 };

__host__ __device__ inline void set(Bit bit) {
#ifdef __CUDA_ARCH__
  deviceArray[bit / 8] |= 1 << bit % 8;
#else
  hostArray[bit / 8] |= 1 << bit % 8;
#endif
}

__host__ __device__ void note_parity(int value);
__host__ __device__ void note_sign(int value);
