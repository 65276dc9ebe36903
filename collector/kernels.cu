// The collector's own kernels. Each runs as one block, in the program's stream, beside one of its launches.
// They are short, so what counts is the number of trips to memory that wait for one another.
#include "collector/kernels.h"
#include "device/layout.h"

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
      : channel(at<cucov_channel>(address)),
        ring(channel->ring),
        shift(channel->ring_shift),
        has_room(channel->head < channel->limit) {}

  // False if the ring is full.
  __device__ bool reserve(uint32_t count, u64 &position) const {
    if (!has_room) {
      volatile cucov_control *control = at<cucov_control>(channel->control);
      u64 limit = control->limit;
      atomicMax(for_atomics(&channel->limit), limit);
      if (channel->head >= limit) {
        control->dropped = atomicAdd(for_atomics(&channel->dropped), 1) + 1;
        return false;
      }
    }
    position = atomicAdd(for_atomics(&channel->head), count);
    return true;
  }

  __device__ void write(u64 position, u64 who, uint32_t word, uint32_t bits) const {
    u64 lap = ((position >> shift) + 1) << 56;
    u64 entry = ring + sizeof(cucov_entry) * (position & ((1ull << shift) - 1));
    asm volatile("st.volatile.global.v2.u64 [%0], {%1, %2};" ::"l"(entry), "l"(lap | who),
                 "l"(lap | u64{word} << 32 | bits));
  }

  __device__ void append(u64 who, uint32_t word, uint32_t bits) const {
    if (u64 position; reserve(1, position)) write(position, who, word, bits);
  }

 private:
  volatile cucov_channel *channel;
  u64 ring;
  uint32_t shift;
  bool has_room;
};

struct Byte {
  own_copy copy;
  uint32_t index, now = 0, before = 0;

  __device__ Byte(const own_copy &copy, uint32_t index) : copy(copy), index(index) {
    if (index >= copy.size) return;
    now = *at<uint8_t>(copy.address + index);
    before = *at<uint8_t>(copy.before + index);
  }

  __device__ void set(uint32_t value) const { *at<uint8_t>(copy.address + index) = value; }
  __device__ void keep() const { *at<uint8_t>(copy.before + index) = now; }

  // Atomic, since the launch that the array was cleared for may still be running.
  __device__ void put_back() const {
    uint64_t address = copy.address + index;
    if (before) atomicOr(const_cast<uint32_t *>(at<uint32_t>(address & ~3ull)), before << address % 4 * 8);
  }

  __device__ uint32_t word() const { return copy.first_word + index / copy.bytes_a_word; }

  // A warp gathers its 32 bytes into words. The thread of a word's first byte gets it, and the others 0.
  __device__ uint32_t gather(uint32_t value) const {
    uint32_t bits = __ballot_sync(~0u, value != 0);
    if (copy.bytes_a_word == 4) {
      bits = value << index % 4 * 8;
      bits |= __shfl_xor_sync(~0u, bits, 1);
      bits |= __shfl_xor_sync(~0u, bits, 2);
    }
    return index % copy.bytes_a_word ? 0 : bits;
  }
};

// Whoever has the lock is running and waits for nothing, so the wait is short.
__device__ volatile own_state *lock(const own_visit &visit) {
  volatile own_state *state = at<own_state>(visit.state);
  if (threadIdx.x == 0)
    while (atomicCAS(const_cast<uint32_t *>(&state->lock), 0, 1)) {
    }
  __syncthreads();
  return state;
}

class Locked {
 public:
  __device__ explicit Locked(const own_visit &visit)
      : visit(visit),
        state(lock(visit)),
        first_byte(visit.first_copy, threadIdx.x),
        users(state->users),
        holder(state->holder),
        first_turn(state->first_turn),
        last_turn(state->last_turn) {}

  __device__ void unlock() const {
    __syncthreads();
    if (threadIdx.x) return;
    state->users = users;
    state->holder = holder;
    state->first_turn = first_turn;
    state->last_turn = last_turn;
    asm volatile("st.release.gpu.u32 [%0], 0;" ::"l"(&state->lock) : "memory");
  }

  // Neighbouring threads take neighbouring bytes, and whole warps go round together.
  template <typename Action>
  __device__ void each_byte(Action action) const {
    auto copies = static_cast<const own_copy *>(__cvta_global_to_generic(visit.state + sizeof(own_state)));
    action(first_byte);
    for (uint32_t i = 0; i < visit.copy_count; i++) {
      const own_copy copy = i ? copies[i] : visit.first_copy;
#pragma unroll 1
      for (uint32_t index = threadIdx.x + (i ? 0 : blockDim.x); index < (copy.size + 31) / 32 * 32;
           index += blockDim.x)
        action(Byte(copy, index));
    }
  }

  const own_visit &visit;
  volatile own_state *state;
  const Byte first_byte;
  uint32_t users, holder, first_turn, last_turn;
};

}  // namespace

extern "C" __global__ void cucov_fence(uint64_t channel, uint64_t who) {
  await_previous_kernel();
  atomicAdd(const_cast<uint32_t *>(&at<cucov_channel>(channel)->epoch), CUCOV_EPOCH_STEP);
  Log(channel).append(who, CUCOV_FENCE_WORD, FENCE_PLAIN);
}

extern "C" __global__ void cucov_enter(const own_visit visit) {
  await_previous_kernel();
  Locked locked(visit);
  if (locked.users++ == 0) {
    const bool alone = visit.use == USE_ALONE;
    locked.each_byte([=](const Byte &byte) {
      if (byte.now != byte.before) byte.keep();
      if (byte.now && alone) byte.set(0);
    });
    locked.holder = alone ? visit.ticket : 0;
    locked.first_turn = locked.last_turn = visit.turn;
  } else {
    if (locked.holder) locked.each_byte([](const Byte &byte) { byte.put_back(); });
    locked.holder = 0;
    locked.first_turn = min(locked.first_turn, visit.turn);
    locked.last_turn = max(locked.last_turn, visit.turn);
  }
  locked.unlock();
}

extern "C" __global__ void cucov_leave(const own_visit visit) {
  await_previous_kernel();
  const Log log(visit.channel);
  Locked locked(visit);
  locked.users--;
  if (visit.use == USE_VISIT) return locked.unlock();

  const bool alone = locked.holder == visit.ticket;
  const u64 call = u64{MARK_CALL} << MARK_SHIFT | visit.correlation;
  const u64 who =
      alone ? call : u64{MARK_SHARED} << MARK_SHIFT | u64{locked.first_turn} << TURN_BITS | locked.last_turn;
  bool inherited = false;
  uint32_t word = 0, bits = 0;  // a thread's last entry waits until the lock is free
  locked.each_byte([&](const Byte &byte) {
    if (alone && byte.before & ~byte.now) byte.set(byte.now | byte.before);
    inherited |= byte.before != 0;
    uint32_t next = byte.gather(alone ? byte.now : byte.now & ~byte.before);
    if (!next) return;
    if (bits) Log(visit.channel).append(who, word, bits);
    word = byte.word();
    bits = next;
  });
  locked.holder = 0;
  locked.unlock();

  __shared__ u64 first;
  __shared__ uint32_t taken;
  inherited = __syncthreads_or(inherited);
  const uint32_t count = __syncthreads_count(bits != 0), marks = !alone + (visit.correlation != 0);
  if (threadIdx.x == 0) taken = 0;
  if (!__syncthreads_or(threadIdx.x == 0 && log.reserve(count + marks, first))) return;
  if (bits) log.write(first + atomicAdd(&taken, 1), who, word, bits);
  if (threadIdx.x) return;
  if (!alone) log.write(first + count, who, CUCOV_FENCE_WORD, inherited ? FENCE_INHERITED : FENCE_PLAIN);
  if (visit.correlation) log.write(first + count + marks - 1, call, CUCOV_FENCE_WORD, FENCE_PLAIN);
}
