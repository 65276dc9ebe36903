#include "store/journal/shared_ring.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include "common/scoped.h"

#define LABEL_MAGIC UINT64_C(0x3176206F63756321)
enum { SIZE_STEP = 4096, MAX_SHIFT = 30 };

struct ring_label *shared_ring_create(size_t size, unsigned shift, uint64_t spare, const char *shard) {
  int id = shmget(IPC_PRIVATE, size + sizeof(struct ring_label), 0600);
  if (id < 0) return NULL;
  char *memory = shmat(id, NULL, 0);
  if (memory == MAP_FAILED) {
    shmctl(id, IPC_RMID, NULL);
    return NULL;
  }
  struct ring_label *label = (struct ring_label *)(memory + size);
  *label = (struct ring_label){.shift = shift, .spare = spare, .id = id};
  snprintf(label->shard, sizeof label->shard, "%s", shard);
  __atomic_store_n(&label->magic, LABEL_MAGIC, __ATOMIC_RELEASE);
  return label;
}

void shared_ring_let_go(const struct ring_label *label) {
  shmctl((int)label->id, IPC_RMID, NULL);
}

struct segment {
  char *memory;
  struct ring_label *label; /* NULL unless it is a ring's */
  struct ring ring;
};

static void detach(struct segment *segment) {
  if (segment->memory) shmdt(segment->memory);
}

static bool is_sound(const struct ring_label *label, size_t size) {
  return label->magic == LABEL_MAGIC && label->shift <= MAX_SHIFT &&
         label->spare < UINT64_C(1) << label->shift &&
         (sizeof(struct cucov_entry) << label->shift) + sizeof(struct cucov_control) <= size &&
         memchr(label->shard, 0, sizeof label->shard);
}

/* The size is looked at first, so that other programs' segments are hardly ever touched. */
static struct segment attach(int id) {
  struct shmid_ds status;
  if (shmctl(id, IPC_STAT, &status) || status.shm_segsz < sizeof(struct ring_label))
    return (struct segment){0};
  size_t size = status.shm_segsz - sizeof(struct ring_label);
  char *memory = size % SIZE_STEP ? MAP_FAILED : shmat(id, NULL, 0);
  if (memory == MAP_FAILED) return (struct segment){0};
  struct ring_label *label = (struct ring_label *)(memory + size);
  if (!is_sound(label, size)) return (struct segment){.memory = memory};
  struct cucov_entry *entries = (struct cucov_entry *)memory;
  return (struct segment){memory,
                          label,
                          {.entries = entries,
                           .control = (struct cucov_control *)(entries + ((size_t)1 << label->shift)),
                           .shift = (unsigned)label->shift,
                           .spare = label->spare,
                           .tail = __atomic_load_n(&label->tail, __ATOMIC_ACQUIRE)}};
}

static bool is_of(const struct segment *segment, const char *uid) {
  return segment->label && strstr(segment->label->shard, uid);
}

static bool has_dropped_for_good(const struct segment *segment) {
  return ring_drops(&segment->ring) != segment->label->drops_made_good;
}

static void find_horizon(struct segment *segment) {
  struct ring *ring = &segment->ring;
  uint64_t known = segment->label->horizon;
  ring_begin(ring, !known);
  if (known - ring->tail <= UINT64_C(1) << ring->shift && known) ring->horizon = known;
}

bool shared_ring_read(int id, const char *uid, logged_list *entries, bool *has_dropped) {
  SCOPED(detach) struct segment segment = attach(id);
  if (!is_of(&segment, uid)) return true;
  *has_dropped |= has_dropped_for_good(&segment);
  find_horizon(&segment);
  segment.ring.control = &(struct cucov_control){0}; /* its process may live, and the limit is its to raise */
  for (struct logged entry; ring_read(&segment.ring, &entry, 1);)
    if (!LIST_TRY_ADD(entries, entry)) return false;
  return true;
}

void shared_ring_remove(int id, const char *uid) {
  SCOPED(detach) struct segment segment = attach(id);
  if (is_of(&segment, uid)) shmctl(id, IPC_RMID, NULL);
}

/* Frees the whole pages between two places in the entries. */
static void free_pages(const struct ring *ring, uint64_t first, uint64_t end) {
  uint64_t each = (uint64_t)sysconf(_SC_PAGESIZE) / sizeof *ring->entries;
  first = (first + each - 1) / each * each;
  end = end / each * each;
  if (first < end) madvise(ring->entries + first, (end - first) * sizeof *ring->entries, MADV_REMOVE);
}

static void trim(struct segment *segment) {
  const struct ring *ring = &segment->ring;
  uint64_t size = UINT64_C(1) << ring->shift, first = ring->tail % size,
           end = first + (ring->horizon - ring->tail);
  segment->label->horizon = ring->horizon;
  free_pages(ring, end > size ? end - size : 0, first);
  free_pages(ring, end, size);
}

static void sweep(int id) {
  SCOPED(detach) struct segment segment = attach(id);
  if (!segment.label) return;
  bool is_awaited = !access(segment.label->shard, F_OK) || errno != ENOENT;
  if (is_awaited && segment.label->horizon) return;
  if (is_awaited) find_horizon(&segment);
  if (is_awaited && (segment.ring.horizon != segment.ring.tail || has_dropped_for_good(&segment)))
    trim(&segment);
  else
    shmctl(id, IPC_RMID, NULL);
}

void shared_rings_sweep(void) {
  struct shm_info all;
  int last = shmctl(0, SHM_INFO, (struct shmid_ds *)&all);
  for (int index = 0; index <= last; index++) {
    struct shmid_ds status;
    int id = shmctl(index, SHM_STAT, &status);
    if (id >= 0 && !status.shm_nattch && status.shm_perm.cuid == geteuid()) sweep(id);
  }
}
