// The collector's own kernels. Each runs as one block, in the program's stream, beside one of its launches.
// They are short, so what counts is the number of trips to memory that wait for one another.
#include <stddef.h>

#include "device/layout.h"
#include "device/marks.h"
#include "log.cuh"

namespace {

using u64 = unsigned long long;

template <typename T>
__device__ volatile T *at(uint64_t address) {
  return static_cast<volatile T *>(__cvta_global_to_generic(address));
}

__device__ u64 *for_atomics(volatile uint64_t *field) {
  return reinterpret_cast<u64 *>(const_cast<uint64_t *>(field));
}

// From sm_90 on these kernels may start while the one before is ending.
__device__ void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// The ring, as it stood when this was made.
class Log {
 public:
  __device__ explicit Log(uint64_t address)
      : channel(address),
        ring(at<cucov_channel>(address)->ring),
        shift(at<cucov_channel>(address)->ring_shift),
        head(at<cucov_channel>(address)->head),
        limit(at<cucov_channel>(address)->limit) {}

  // False if the ring is full.
  __device__ bool reserve(uint32_t count, u64 &position) const {
    if (!cucov_find_room(channel, head, limit)) return false;
    position = atomicAdd(const_cast<u64 *>(at<u64>(channel + offsetof(cucov_channel, head))), count);
    return true;
  }

  __device__ void write(u64 position, u64 who, uint32_t word, uint32_t bits) const {
    cucov_write_entry(ring, shift, position, who, word, bits);
  }

  __device__ void append(u64 who, uint32_t word, uint32_t bits) const {
    if (u64 position; reserve(1, position)) write(position, who, word, bits);
  }

 private:
  u64 channel, ring;
  uint32_t shift;
  u64 head, limit;
};

}  // namespace

extern "C" __global__ void cucov_fence(uint64_t channel, uint64_t who) {
  await_previous_kernel();
  atomicAdd(const_cast<uint32_t *>(&at<cucov_channel>(channel)->epoch), CUCOV_EPOCH_STEP);
  Log(channel).append(who, CUCOV_FENCE_WORD, FENCE_PLAIN);
}

#include "collector/kernels/user_arrays.cuh"
