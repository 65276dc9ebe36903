#include "store/shard/rooms.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "store/shard/format.h"

enum { FIRST_ROOM_BYTES = 8 << 10, MAX_DOUBLINGS = 7, CACHE_LINE = 64 };

struct room {
  unsigned char *bytes;
  uint64_t offset;
  size_t size, used;
};

static uint64_t round_up(uint64_t value, uint64_t step) {
  return (value + step - 1) / step * step;
}

void rooms_prepare_file(int descriptor) {
  struct statfs system;
  if (!fstatfs(descriptor, &system) && (uint32_t)system.f_type == BTRFS_SUPER_MAGIC)
    ioctl(descriptor, FS_IOC_SETFLAGS, &(int){FS_NOCOW_FL});
}

void *rooms_take(room_list *rooms, size_t size, uint64_t *offset) {
  struct room *room = rooms->count ? &rooms->items[rooms->count - 1] : NULL;
  if (!room || size > room->size - room->used) return NULL;
  size_t start = room->used;
  room->used += round_up(size, CACHE_LINE);
  *offset = room->offset + start;
  return room->bytes + start;
}

/* The frame comes first, so that a kill leaves a room that is cut short, and no stray zeros. */
static int allocate(int descriptor, uint64_t frame, struct room *room) {
  uint64_t start = frame + SHARD_FRAME_SIZE, size = room->offset + room->size - start;
  if (!shard_room_write(descriptor, frame, size)) return errno;
  int cause;
  while ((cause = posix_fallocate(descriptor, (off_t)start, (off_t)size)) == EINTR) continue;
  if (cause) return cause;
  room->bytes = mmap(NULL, room->size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, (off_t)room->offset);
  return room->bytes == MAP_FAILED ? errno : 0;
}

int rooms_add(room_list *rooms, const char *path, uint64_t *end, size_t size) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  size_t usual = (size_t)FIRST_ROOM_BYTES << (rooms->count < MAX_DOUBLINGS ? rooms->count : MAX_DOUBLINGS);
  struct room room = {.offset = round_up(*end + SHARD_FRAME_SIZE, page),
                      .size = round_up(size > usual ? size : usual, page)};
  if (!LIST_TRY_ADD(rooms, room)) return ENOMEM;
  int descriptor = open(path, O_RDWR | O_CLOEXEC);
  int cause = descriptor < 0 ? errno : allocate(descriptor, *end, &rooms->items[rooms->count - 1]);
  if (cause && descriptor >= 0 && ftruncate(descriptor, (off_t)*end)) cause = errno;
  if (descriptor >= 0) close(descriptor);
  if (cause)
    rooms->count--;
  else
    *end = room.offset + room.size;
  return cause;
}

/* ThreadSanitizer would take a call of mmap for a write that races with those stores. */
void rooms_release(room_list *rooms) {
  EACH(room, rooms)
    syscall(SYS_mmap, room->bytes, room->size, (long)(PROT_READ | PROT_WRITE),
            (long)(MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE), -1L, 0L);
  free(rooms->items);
  *rooms = (room_list){0};
}
