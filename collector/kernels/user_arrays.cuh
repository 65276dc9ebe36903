// The part of kernels.cu that goes before and after each use of a program's own arrays.
#pragma once

#include "collector/kernels/user_arrays.h"

namespace {

struct Byte {
  user_copy copy;
  uint64_t room;
  uint32_t index, now = 0, before = 0, credited = 0;

  __device__ Byte(const watch_arguments &watch, uint32_t copy_number, uint32_t index)
      : copy(watch.copies[copy_number]), room(watch.state + copy.room + index), index(index) {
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
__device__ volatile watch_state *lock(const watch_arguments &watch) {
  volatile watch_state *state = at<watch_state>(watch.state);
  if (threadIdx.x == 0)
    for (u64 free = 0, found; (found = atomicCAS(for_atomics(&state->lock), free, watch.stamp)) != free;)
      free = found == watch.stamp ? 0 : found;
  __syncthreads();
  return state;
}

class Locked {
 public:
  __device__ explicit Locked(const watch_arguments &watch)
      : watch(watch), state(lock(watch)), first_byte(watch, 0, threadIdx.x) {
    const volatile auto &kept = state->users;
    users = {kept.count,          kept.batches,       kept.holder,
             kept.first_interval, kept.last_interval, kept.credited_interval};
    if (state->stamp != watch.stamp) users = {};
  }

  __device__ void unlock() const {
    __syncthreads();
    if (threadIdx.x) return;
    state->stamp = watch.stamp;
    const_cast<watch_state *>(state)->users = users;
    asm volatile("st.release.gpu.u64 [%0], 0;" ::"l"(&state->lock) : "memory");
  }

  __device__ void add_interval() {
    users.first_interval = min(users.first_interval, watch.interval);
    users.last_interval = max(users.last_interval, watch.interval);
  }

  // Neighbouring threads take neighbouring bytes, and whole warps go round together.
  template <typename Action>
  __device__ void each_byte(Action action) const {
    action(first_byte);
    for (uint32_t i = 0; i < watch.copy_count; i++) {
      const uint32_t end = (watch.copies[i].size + 31) / 32 * 32;
#pragma unroll 1
      for (uint32_t index = threadIdx.x + (i ? 0 : blockDim.x); index < end; index += blockDim.x)
        action(Byte(watch, i, index));
    }
  }

  const watch_arguments &watch;
  volatile watch_state *state;
  const Byte first_byte;
  watch_state::watch_users users;
};

__device__ void report_progress(const watch_arguments &watch) {
  if (threadIdx.x || watch.slot == NO_SLOT) return;
  at<uint32_t>(at<cucov_channel>(watch.channel)->control + SLOTS_OFFSET)[watch.slot] = watch.progress;
}

// One thread's part of a look at the arrays. Its last entry waits until the lock is free.
struct Look {
  u64 who;
  uint32_t word = 0, bits = 0, findings = 0;

  __device__ void read(const Locked &locked, bool alone) {
    const auto &users = locked.users;
    const bool same_test =
        users.first_interval == users.last_interval && users.credited_interval == users.last_interval + 1;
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
      if (byte.probes(byte.before) & ~set && users.batches) findings |= FOUND_CLEARED;
      const uint32_t next = byte.gather(changed);
      if (!next) return;
      if (bits) Log(locked.watch.channel).append(who, word, bits);
      word = byte.word();
      bits = next;
    });
  }
};

}  // namespace

extern "C" __global__ void cucov_enter(const __grid_constant__ watch_arguments watch) {
  await_previous_kernel();
  Locked locked(watch);
  auto &users = locked.users;
  if (users.count++ == 0) {
    const bool alone = watch.use == USE_ALONE;
    locked.each_byte([=](const Byte &byte) {
      byte.keep();
      if (byte.now && alone && byte.copy.is_isolated) byte.set(0);
    });
    users.holder = alone ? watch.ticket : 0;
    users.first_interval = users.last_interval = watch.interval;
  } else {
    if (users.holder)
      locked.each_byte([](const Byte &byte) {
        if (byte.copy.is_isolated) byte.put_back();
      });
    users.holder = 0;
    locked.add_interval();
  }
  users.batches += watch.use == USE_BATCH;
  locked.unlock();
  if (watch.use == USE_BATCH) report_progress(watch);
}

extern "C" __global__ void cucov_leave(const __grid_constant__ watch_arguments watch) {
  await_previous_kernel();
  const Log log(watch.channel);
  Locked locked(watch);
  auto &users = locked.users;
  users.count--;
  if (watch.use == USE_READ) return locked.unlock();

  locked.add_interval();
  const bool alone = users.holder == watch.ticket;
  const u64 call = u64{MARK_CALL} << MARK_SHIFT | watch.correlation;
  const u64 intervals =
      u64{MARK_SHARED} << MARK_SHIFT | u64{users.first_interval} << INTERVAL_BITS | users.last_interval;
  Look look{alone ? call : intervals};
  look.read(locked, alone);
  users.holder = 0;
  users.batches -= watch.use == USE_BATCH;
  users.credited_interval = users.first_interval == users.last_interval ? users.last_interval + 1 : 0;
  locked.unlock();
  report_progress(watch);

  __shared__ u64 first;
  __shared__ uint32_t taken;
  uint32_t findings = alone ? 0 : watch.use == USE_BATCH ? FOUND_BACKLOG : FOUND_OVERLAP;
  for (uint32_t finding = FOUND_UNCHANGED; finding <= FOUND_CLEARED; finding *= 2)
    if (__syncthreads_or(look.findings & finding)) findings |= finding;
  if (watch.use == USE_WRITE) findings = 0;
  const uint32_t count = __syncthreads_count(look.bits != 0), marks = !!findings + !!watch.correlation;
  if (threadIdx.x == 0) taken = 0;
  if (!__syncthreads_or(threadIdx.x == 0 && log.reserve(count + marks, first))) return;
  if (look.bits) log.write(first + atomicAdd(&taken, 1), look.who, look.word, look.bits);
  if (threadIdx.x) return;
  if (findings) log.write(first + count, intervals, CUCOV_FENCE_WORD, findings);
  if (watch.correlation) log.write(first + count + marks - 1, call, CUCOV_FENCE_WORD, FENCE_PLAIN);
}
