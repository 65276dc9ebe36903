#include "store/journal/ring.h"

enum { LAP_SHIFT = 56 };
#define BELOW_LAP ((UINT64_C(1) << LAP_SHIFT) - 1)

static struct cucov_entry *slot(const struct ring *ring, uint64_t position) {
  return &ring->entries[position & ((UINT64_C(1) << ring->shift) - 1)];
}

static uint64_t lap_of(const struct ring *ring, uint64_t position) {
  return ((position >> ring->shift) + 1) << LAP_SHIFT;
}

static bool is_written(const struct ring *ring, uint64_t position) {
  const struct cucov_entry *entry = slot(ring, position);
  uint64_t lap = lap_of(ring, position);
  return (__atomic_load_n(&entry->who, __ATOMIC_ACQUIRE) & ~BELOW_LAP) == lap &&
         (__atomic_load_n(&entry->what, __ATOMIC_ACQUIRE) & ~BELOW_LAP) == lap;
}

uint64_t ring_capacity(const struct ring *ring) {
  return (UINT64_C(1) << ring->shift) - ring->spare;
}

/* Each writer holds at most one place, so `spare` holes in a row are the end. */
static uint64_t find_end(const struct ring *ring, uint64_t start, uint64_t longest_gap) {
  uint64_t end = start, bound = ring->tail + (UINT64_C(1) << ring->shift);
  for (uint64_t position = start; position < bound && position - end <= longest_gap; position++)
    if (is_written(ring, position)) end = position + 1;
  return end;
}

/* The end is found first. What led to an entry before it, like its graph's fence, has then arrived too. */
void ring_begin(struct ring *ring, bool thorough) {
  ring->cursor = ring->tail;
  ring->horizon = find_end(ring, ring->tail, thorough ? ring->spare : 0);
}

size_t ring_read(struct ring *ring, struct logged *entries, size_t room) {
  size_t count = 0;
  uint64_t old_tail = ring->tail;
  for (; ring->cursor < ring->horizon && count < room; ring->cursor++) {
    if (!is_written(ring, ring->cursor)) continue;
    struct cucov_entry *entry = slot(ring, ring->cursor);
    uint64_t who = __atomic_load_n(&entry->who, __ATOMIC_RELAXED) & BELOW_LAP;
    uint64_t what = __atomic_load_n(&entry->what, __ATOMIC_RELAXED) & BELOW_LAP;
    if ((uint32_t)what) entries[count++] = (struct logged){ring->cursor, who, what >> 32, (uint32_t)what};
    if (ring->cursor == ring->tail) ring->tail++;
  }
  if (ring->tail != old_tail)
    __atomic_store_n(&ring->control->limit, ring->tail + ring_capacity(ring), __ATOMIC_RELEASE);
  return count;
}

/* A later pass comes by those that lie past a hole. */
void ring_release(struct ring *ring, const struct logged *entries, size_t count) {
  for (const struct logged *entry = entries; entry < entries + count; entry++)
    if (entry->position >= ring->tail)
      __atomic_store_n(&slot(ring, entry->position)->what, lap_of(ring, entry->position), __ATOMIC_RELAXED);
}

uint64_t ring_drops(const struct ring *ring) {
  return __atomic_load_n(&ring->control->dropped, __ATOMIC_ACQUIRE);
}
