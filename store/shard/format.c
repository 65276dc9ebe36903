#include "store/shard/format.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/hash.h"
#include "common/system/file.h"

static uint64_t hash_parts(const void *facts, size_t facts_size, const void *events, size_t events_size) {
  return hash_more(hash_bytes(facts, facts_size), events, events_size);
}

void shard_state_write(int descriptor, enum shard_state state) {
  ssize_t written = pwrite(descriptor, &(unsigned char){state}, 1, 0);
  (void)written; /* the writer has said on standard error that it is behind, and can do no more */
}

enum shard_state shard_state_read(int descriptor) {
  unsigned char state = 0;
  return pread(descriptor, &state, 1, 0) == 1 && state <= SHARD_ENDED_BEHIND ? state : SHARD_KEEPING_UP;
}

static bool write_frame(int descriptor, uint64_t offset, uint64_t facts, uint64_t events, uint64_t hash) {
  struct buffer frame = {0};
  buffer_add(&frame, SHARD_MAGIC, SHARD_MAGIC_SIZE);
  buffer_add_u64(&frame, SHARD_VERSION);
  buffer_add_u64(&frame, facts);
  buffer_add_u64(&frame, events);
  buffer_add_u64(&frame, hash);
  buffer_add_u64(&frame, hash_bytes(frame.data, frame.size));
  errno = ENOMEM;
  bool written = !frame.failed && lseek(descriptor, (off_t)offset, SEEK_SET) >= 0 &&
                 file_write_descriptor(descriptor, frame.data, frame.size);
  int cause = errno;
  buffer_free(&frame);
  errno = cause;
  return written;
}

size_t shard_batch_write(int descriptor, uint64_t offset, const struct buffer *facts,
                         const struct buffer *events) {
  uint64_t hash = hash_parts(facts->data, facts->size, events->data, events->size);
  bool written = write_frame(descriptor, offset, facts->size, events->size, hash) &&
                 file_write_descriptor(descriptor, facts->data, facts->size) &&
                 file_write_descriptor(descriptor, events->data, events->size);
  return written ? SHARD_FRAME_SIZE + facts->size + events->size : 0;
}

bool shard_room_write(int descriptor, uint64_t offset, uint64_t size) {
  return write_frame(descriptor, offset, SHARD_ROOM, size, 0);
}

bool shard_reader_open(struct batch_reader *reader, const char *path) {
  *reader = (struct batch_reader){.descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK),
                                  .offset = SHARD_FIRST_BATCH};
  if (reader->descriptor < 0 || fstat(reader->descriptor, &reader->status)) reader->error = errno;
  reader->size = (uint64_t)reader->status.st_size;
  return !reader->error;
}

void shard_reader_close(struct batch_reader *reader) {
  if (reader->descriptor >= 0) close(reader->descriptor);
  free(reader->bytes);
}

bool shard_read_at(struct batch_reader *reader, uint64_t offset, void *out, size_t size) {
  unsigned char *bytes = out;
  while (size) {
    ssize_t got = pread(reader->descriptor, bytes, size, (off_t)offset);
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) reader->error = errno;
    if (got <= 0) return false;
    bytes += got;
    offset += (uint64_t)got;
    size -= (size_t)got;
  }
  return true;
}

/* Moves past the current offset to the next magic, or to the end. */
static void skip_damage(struct batch_reader *reader) {
  unsigned char window[1 << 12];
  reader->damaged = true;
  for (reader->offset++; reader->size - reader->offset >= SHARD_FRAME_SIZE;) {
    size_t size =
        reader->size - reader->offset < sizeof window ? reader->size - reader->offset : sizeof window;
    if (!shard_read_at(reader, reader->offset, window, size)) break;
    const unsigned char *magic = memmem(window, size, SHARD_MAGIC, SHARD_MAGIC_SIZE);
    reader->offset += magic ? (size_t)(magic - window) : size - SHARD_MAGIC_SIZE;
    if (magic) return;
  }
  reader->offset = reader->size;
}

enum batch_status { BATCH_GOOD, BATCH_DAMAGED, BATCH_NONE };

static enum batch_status read_parts(struct batch_reader *reader, size_t facts, size_t events, uint64_t hash) {
  uint64_t start = reader->offset + SHARD_FRAME_SIZE;
  if (facts > reader->size - start || events > reader->size - start - facts) return BATCH_NONE;
  free(reader->bytes);
  reader->bytes = malloc(facts + events + 1);
  if (!reader->bytes) reader->error = ENOMEM;
  if (!reader->bytes || !shard_read_at(reader, start, reader->bytes, facts + events)) return BATCH_NONE;
  if (hash != hash_parts(reader->bytes, facts, reader->bytes + facts, events)) return BATCH_DAMAGED;
  reader->facts = (struct reader){.at = reader->bytes, .left = facts};
  reader->events = (struct reader){.at = reader->bytes + facts, .left = events};
  reader->whole_bytes = reader->offset = start + facts + events;
  return BATCH_GOOD;
}

/* To the reader of batches it is an empty one. */
static enum batch_status skip_room(struct batch_reader *reader, uint64_t size) {
  uint64_t start = reader->offset + SHARD_FRAME_SIZE;
  if (size > reader->size - start) return BATCH_NONE;
  reader->facts = reader->events = (struct reader){0};
  reader->whole_bytes = reader->offset = start + size;
  return BATCH_GOOD;
}

static enum batch_status read_batch(struct batch_reader *reader) {
  unsigned char frame[SHARD_FRAME_SIZE];
  if (reader->offset + sizeof frame > reader->size ||
      !shard_read_at(reader, reader->offset, frame, sizeof frame))
    return BATCH_NONE;
  struct reader fields = {.at = frame + SHARD_MAGIC_SIZE, .left = sizeof frame - SHARD_MAGIC_SIZE};
  uint64_t version = read_u64(&fields);
  uint64_t facts = read_u64(&fields);
  uint64_t events = read_u64(&fields);
  uint64_t hash = read_u64(&fields);
  if (read_u64(&fields) != hash_bytes(frame, sizeof frame - sizeof hash)) return BATCH_DAMAGED;
  reader->newer = version > SHARD_VERSION;
  if (reader->newer) return BATCH_NONE;
  return facts == SHARD_ROOM ? skip_room(reader, events) : read_parts(reader, facts, events, hash);
}

bool shard_batch_next(struct batch_reader *reader) {
  enum batch_status status;
  while ((status = read_batch(reader)) == BATCH_DAMAGED) skip_damage(reader);
  reader->skipped_batches |= reader->damaged && status == BATCH_GOOD;
  return status == BATCH_GOOD;
}
