// The collector's own kernels. Each runs as one block, in the program's stream, beside one of its launches.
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

__device__ void append(uint64_t channel_address, u64 who, uint32_t word, uint32_t bits) {
  volatile cucov_channel *channel = at<cucov_channel>(channel_address);
  u64 head = channel->head, limit = channel->limit, ring = channel->ring;
  uint32_t shift = channel->ring_shift;
  if (head >= limit) {
    volatile cucov_control *control = at<cucov_control>(channel->control);
    limit = control->limit;
    atomicMax(for_atomics(&channel->limit), limit);
    if (head >= limit) {
      control->dropped = atomicAdd(for_atomics(&channel->dropped), 1) + 1;
      return;
    }
  }
  u64 position = atomicAdd(for_atomics(&channel->head), 1), lap = ((position >> shift) + 1) << 56;
  u64 entry = ring + sizeof(cucov_entry) * (position & ((1ull << shift) - 1));
  asm volatile("st.volatile.global.v2.u64 [%0], {%1, %2};" ::"l"(entry), "l"(lap | who),
               "l"(lap | u64{word} << 32 | bits));
}

// Holds the state's lock. Whoever has it is running and waits for nothing, so the wait is short.
class Locked {
 public:
  __device__ explicit Locked(const own_visit &visit) : visit(visit), state(at<own_state>(visit.state)) {
    if (threadIdx.x == 0)
      while (atomicCAS(const_cast<uint32_t *>(&state->lock), 0, 1)) {
      }
    __syncthreads();
    users = state->users;
    holder = state->holder;
    first_turn = state->first_turn;
    last_turn = state->last_turn;
  }

  __device__ ~Locked() {
    __syncthreads();
    if (threadIdx.x) return;
    state->users = users;
    state->holder = holder;
    state->first_turn = first_turn;
    state->last_turn = last_turn;
    __threadfence();
    state->lock = 0;
  }

  // Neighbouring threads take neighbouring bytes, and whole warps go round together.
  template <typename Action>
  __device__ void each_byte(Action action) const {
    auto copies = static_cast<const own_copy *>(__cvta_global_to_generic(visit.state + sizeof(own_state)));
    for (uint32_t i = 0; i < visit.copy_count; i++) {
      const own_copy copy = copies[i];
      for (uint32_t byte = threadIdx.x; byte < (copy.size + 31) / 32 * 32; byte += blockDim.x) {
        bool exists = byte < copy.size;
        uint32_t now = exists ? *at<uint8_t>(copy.address + byte) : 0;
        uint32_t before = exists ? *at<uint8_t>(copy.before + byte) : 0;
        action(copy, byte, now, before);
      }
    }
  }

  const own_visit &visit;
  volatile own_state *state;
  uint32_t users, holder, first_turn, last_turn;
};

// Atomic, since the launch that the array was cleared for may still be running.
__device__ void put_back(const own_copy &copy, uint32_t byte, uint32_t before) {
  uint64_t address = copy.address + byte;
  if (before) atomicOr(const_cast<uint32_t *>(at<uint32_t>(address & ~3ull)), before << address % 4 * 8);
}

// A warp gathers its 32 bytes into words.
__device__ void report(uint64_t channel, u64 who, const own_copy &copy, uint32_t byte, uint32_t value) {
  uint32_t bits = __ballot_sync(~0u, value != 0);
  if (copy.bytes_a_word == 4) {
    bits = value << byte % 4 * 8;
    bits |= __shfl_xor_sync(~0u, bits, 1);
    bits |= __shfl_xor_sync(~0u, bits, 2);
  }
  if (bits && byte % copy.bytes_a_word == 0)
    append(channel, who, copy.first_word + byte / copy.bytes_a_word, bits);
}

}  // namespace

extern "C" __global__ void cucov_fence(uint64_t channel, uint64_t who) {
  atomicAdd(const_cast<uint32_t *>(&at<cucov_channel>(channel)->epoch), CUCOV_EPOCH_STEP);
  append(channel, who, CUCOV_FENCE_WORD, FENCE_PLAIN);
}

extern "C" __global__ void cucov_enter(const own_visit visit) {
  Locked locked(visit);
  if (locked.users++ == 0) {
    bool alone = visit.use == USE_ALONE;
    locked.each_byte([=](const own_copy &copy, uint32_t byte, uint32_t now, uint32_t before) {
      if (now != before) *at<uint8_t>(copy.before + byte) = now;
      if (now && alone) *at<uint8_t>(copy.address + byte) = 0;
    });
    locked.holder = alone ? visit.ticket : 0;
    locked.first_turn = locked.last_turn = visit.turn;
    return;
  }
  if (locked.holder)
    locked.each_byte(
        [](const own_copy &copy, uint32_t byte, uint32_t, uint32_t before) { put_back(copy, byte, before); });
  locked.holder = 0;
  locked.first_turn = min(locked.first_turn, visit.turn);
  locked.last_turn = max(locked.last_turn, visit.turn);
}

extern "C" __global__ void cucov_leave(const own_visit visit) {
  Locked locked(visit);
  locked.users--;
  if (visit.use == USE_VISIT) return;

  const uint64_t channel = visit.channel;
  const u64 call = u64{MARK_CALL} << MARK_SHIFT | visit.correlation;
  const u64 shared = u64{MARK_SHARED} << MARK_SHIFT | u64{locked.first_turn} << TURN_BITS | locked.last_turn;
  const bool alone = locked.holder == visit.ticket;
  bool inherited = false;
  locked.each_byte([&](const own_copy &copy, uint32_t byte, uint32_t now, uint32_t before) {
    if (alone && before & ~now) *at<uint8_t>(copy.address + byte) = now | before;
    report(channel, alone ? call : shared, copy, byte, alone ? now : now & ~before);
    inherited |= before != 0;
  });
  inherited = __syncthreads_or(inherited);
  locked.holder = 0;
  if (threadIdx.x) return;
  if (!alone) append(channel, shared, CUCOV_FENCE_WORD, inherited ? FENCE_INHERITED : FENCE_PLAIN);
  if (visit.correlation) append(channel, call, CUCOV_FENCE_WORD, FENCE_PLAIN);
}
