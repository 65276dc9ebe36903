// The part of kernels.cu that goes before and after each use of a program's own arrays.
#pragma once

#include "collector/kernels/user_arrays.h"

namespace {

struct Byte {
  own_copy copy;
  uint64_t room;
  uint32_t index, now = 0, before = 0, credited = 0;

  __device__ Byte(const own_visit &visit, uint32_t copy_number, uint32_t index)
      : copy(visit.copies[copy_number]), room(visit.state + copy.room + index), index(index) {
    if (index >= copy.size) return;
    now = *at<uint8_t>(copy.address + index);
    before = *at<uint8_t>(room);
    credited = *at<uint8_t>(room + copy.size);
  }

  __device__ void set(uint32_t value) const { *at<uint8_t>(copy.address + index) = value; }

  __device__ void keep() const {
    if (now != before) *at<uint8_t>(room) = now;
  }

  __device__ void credit(uint32_t probes) const {
    if (probes != credited) *at<uint8_t>(room + copy.size) = probes;
  }

  // Atomic, since the launch that the array was cleared for may still be running.
  __device__ void put_back() const {
    uint64_t address = copy.address + index;
    if (before) atomicOr(const_cast<uint32_t *>(at<uint32_t>(address & ~3ull)), before << address % 4 * 8);
  }

  __device__ bool has_bits() const { return copy.bytes_a_word == 4; }

  // A bit for each probe that a value of this byte sets.
  __device__ uint32_t probes(uint32_t value) const { return has_bits() ? value : value != 0; }

  // A byte that goes from one number to another counts; one that is cleared does not.
  __device__ uint32_t changed() const { return has_bits() ? now & ~before : now && now != before; }

  __device__ uint32_t word() const { return copy.first_word + index / copy.bytes_a_word; }

  // A warp gathers its 32 bytes into words. The thread of a word's first byte gets it, and the others 0.
  __device__ uint32_t gather(uint32_t value) const {
    uint32_t bits = __ballot_sync(~0u, value != 0);
    if (has_bits()) {
      bits = value << index % 4 * 8;
      bits |= __shfl_xor_sync(~0u, bits, 1);
      bits |= __shfl_xor_sync(~0u, bits, 2);
    }
    return index % copy.bytes_a_word ? 0 : bits;
  }
};

// Whoever has the lock is running and waits for nothing, so the wait is short. A new lock can hold anything.
__device__ volatile own_state *lock(const own_visit &visit) {
  volatile own_state *state = at<own_state>(visit.state);
  if (threadIdx.x == 0)
    for (u64 free = 0, found; (found = atomicCAS(for_atomics(&state->lock), free, visit.stamp)) != free;)
      free = found == visit.stamp ? 0 : found;
  __syncthreads();
  return state;
}

class Locked {
 public:
  __device__ explicit Locked(const own_visit &visit)
      : visit(visit), state(lock(visit)), first_byte(visit, 0, threadIdx.x) {
    const volatile auto &kept = state->users;
    users = {kept.count, kept.spans, kept.holder, kept.first_turn, kept.last_turn, kept.credited_turn};
    if (state->stamp != visit.stamp) users = {};
  }

  __device__ void unlock() const {
    __syncthreads();
    if (threadIdx.x) return;
    state->stamp = visit.stamp;
    const_cast<own_state *>(state)->users = users;
    asm volatile("st.release.gpu.u64 [%0], 0;" ::"l"(&state->lock) : "memory");
  }

  __device__ void add_turn() {
    users.first_turn = min(users.first_turn, visit.turn);
    users.last_turn = max(users.last_turn, visit.turn);
  }

  // Neighbouring threads take neighbouring bytes, and whole warps go round together.
  template <typename Action>
  __device__ void each_byte(Action action) const {
    action(first_byte);
    for (uint32_t i = 0; i < visit.copy_count; i++) {
      const uint32_t end = (visit.copies[i].size + 31) / 32 * 32;
#pragma unroll 1
      for (uint32_t index = threadIdx.x + (i ? 0 : blockDim.x); index < end; index += blockDim.x)
        action(Byte(visit, i, index));
    }
  }

  const own_visit &visit;
  volatile own_state *state;
  const Byte first_byte;
  own_state::own_users users;
};

__device__ void report_progress(const own_visit &visit) {
  if (threadIdx.x || visit.lane == NO_OWN_LANE) return;
  at<uint32_t>(at<cucov_channel>(visit.channel)->control + OWN_LANES_OFFSET)[visit.lane] = visit.progress;
}

// One thread's part of a look at the arrays. Its last entry waits until the lock is free.
struct Look {
  u64 who;
  uint32_t word = 0, bits = 0, findings = 0;

  __device__ void read(const Locked &locked, bool alone) {
    const auto &users = locked.users;
    const bool same_test = users.first_turn == users.last_turn && users.credited_turn == users.last_turn + 1;
    locked.each_byte([&](const Byte &byte) {
      const bool was_cleared = alone && byte.copy.is_isolated;
      const uint32_t set = byte.probes(byte.now), changed = was_cleared ? set : byte.changed();
      const uint32_t credited = changed | (same_test ? byte.credited : 0);
      if (!was_cleared)
        byte.keep();
      else if (byte.before & ~byte.now)
        byte.set(byte.now | byte.before);
      byte.credit(credited);
      if (set & ~changed && !byte.copy.is_isolated) findings |= FOUND_UNCHANGED;
      if (set & ~credited) findings |= FOUND_INHERITED;
      if (byte.probes(byte.before) & ~set && users.spans) findings |= FOUND_CLEARED;
      const uint32_t next = byte.gather(changed);
      if (!next) return;
      if (bits) Log(locked.visit.channel).append(who, word, bits);
      word = byte.word();
      bits = next;
    });
  }
};

}  // namespace

extern "C" __global__ void cucov_enter(const __grid_constant__ own_visit visit) {
  await_previous_kernel();
  Locked locked(visit);
  auto &users = locked.users;
  if (users.count++ == 0) {
    const bool alone = visit.use == USE_ALONE;
    locked.each_byte([=](const Byte &byte) {
      byte.keep();
      if (byte.now && alone && byte.copy.is_isolated) byte.set(0);
    });
    users.holder = alone ? visit.ticket : 0;
    users.first_turn = users.last_turn = visit.turn;
  } else {
    if (users.holder)
      locked.each_byte([](const Byte &byte) {
        if (byte.copy.is_isolated) byte.put_back();
      });
    users.holder = 0;
    locked.add_turn();
  }
  users.spans += visit.use == USE_SPAN;
  locked.unlock();
  if (visit.use == USE_SPAN) report_progress(visit);
}

extern "C" __global__ void cucov_leave(const __grid_constant__ own_visit visit) {
  await_previous_kernel();
  const Log log(visit.channel);
  Locked locked(visit);
  auto &users = locked.users;
  users.count--;
  if (visit.use == USE_VISIT) return locked.unlock();

  locked.add_turn();
  const bool alone = users.holder == visit.ticket;
  const u64 call = u64{MARK_CALL} << MARK_SHIFT | visit.correlation;
  const u64 turns = u64{MARK_SHARED} << MARK_SHIFT | u64{users.first_turn} << TURN_BITS | users.last_turn;
  Look look{alone ? call : turns};
  look.read(locked, alone);
  users.holder = 0;
  users.spans -= visit.use == USE_SPAN;
  users.credited_turn = users.first_turn == users.last_turn ? users.last_turn + 1 : 0;
  locked.unlock();
  report_progress(visit);

  __shared__ u64 first;
  __shared__ uint32_t taken;
  uint32_t findings = alone ? 0 : visit.use == USE_SPAN ? FOUND_BACKLOG : FOUND_OVERLAP;
  for (uint32_t finding = FOUND_UNCHANGED; finding <= FOUND_CLEARED; finding *= 2)
    if (__syncthreads_or(look.findings & finding)) findings |= finding;
  if (visit.use == USE_WRITE) findings = 0;
  const uint32_t count = __syncthreads_count(look.bits != 0), marks = !!findings + !!visit.correlation;
  if (threadIdx.x == 0) taken = 0;
  if (!__syncthreads_or(threadIdx.x == 0 && log.reserve(count + marks, first))) return;
  if (look.bits) log.write(first + atomicAdd(&taken, 1), look.who, look.word, look.bits);
  if (threadIdx.x) return;
  if (findings) log.write(first + count, turns, CUCOV_FENCE_WORD, findings);
  if (visit.correlation) log.write(first + count + marks - 1, call, CUCOV_FENCE_WORD, FENCE_PLAIN);
}
