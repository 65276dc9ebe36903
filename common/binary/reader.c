#include "common/binary/reader.h"

#include <string.h>

static uint64_t give_up(struct reader *reader) {
  reader->failed = true;
  reader->left = 0;
  return 0;
}

const void *read_bytes(struct reader *reader, size_t size) {
  if (reader->failed || size > reader->left) {
    give_up(reader);
    return NULL;
  }
  const void *bytes = reader->at;
  reader->at += size;
  reader->left -= size;
  return bytes;
}

uint64_t read_varint(struct reader *reader) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const unsigned char *byte = read_bytes(reader, 1);
    if (!byte) return 0;
    value |= (uint64_t)(*byte & 0x7f) << shift;
    if (*byte < 0x80) return value;
  }
  return give_up(reader);
}

uint32_t read_varint32(struct reader *reader) {
  uint64_t value = read_varint(reader);
  return (uint32_t)(value <= UINT32_MAX ? value : give_up(reader));
}

uint64_t read_u64(struct reader *reader) {
  const unsigned char *bytes = read_bytes(reader, 8);
  uint64_t value = 0;
  for (size_t i = 0; bytes && i < 8; i++) value |= (uint64_t)bytes[i] << 8 * i;
  return value;
}

const char *read_string(struct reader *reader) {
  size_t length = reader->left ? strnlen((const char *)reader->at, reader->left) : 0;
  const char *text = read_bytes(reader, length + 1);
  return text ? text : "";
}

size_t read_count(struct reader *reader) {
  uint64_t count = read_varint(reader);
  return count <= reader->left ? count : give_up(reader);
}
