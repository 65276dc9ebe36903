#include "common/binary/fatbin.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* NVIDIA does not document these. They are as fatbinary 13.0 writes them. */
struct fatbin_header {
  uint32_t magic;
  uint16_t version, header_size;
  uint64_t size;
};

struct part_header {
  uint16_t kind, version;
  uint32_t header_size;
  uint64_t size;
  uint32_t packed_size, unused[5];
  uint64_t flags, also_unused, unpacked_size;
};

enum { PACKED_LZ4 = 0x2000, PACKED_ZSTD = 0x8000 };

/* Few builds have such parts, so the libraries are not needed to build cucov. */
static void *library_function(const char *library, const char *name, struct error *error) {
  void *handle = dlopen(library, RTLD_LAZY), *function = handle ? dlsym(handle, name) : NULL;
  if (!function)
    error_set(error, "it is compressed; install %s, or build it with nvcc --no-compress", library);
  return function;
}

static bool is_unreadable(struct error *error) {
  return failure(error, "it is damaged, or compressed in an unknown way; build it with nvcc --no-compress");
}

static bool unpack_zstd(struct span packed, char *out, size_t size, struct error *error) {
  size_t (*unpack)(void *, size_t, const void *, size_t) =
      library_function("libzstd.so.1", "ZSTD_decompress", error);
  return unpack && (unpack(out, size, packed.bytes, packed.size) == size || is_unreadable(error));
}

static bool unpack_lz4(struct span packed, char *out, size_t size, struct error *error) {
  int (*unpack)(const char *, char *, int, int) =
      library_function("liblz4.so.1", "LZ4_decompress_safe", error);
  return unpack &&
         (unpack(packed.bytes, out, (int)packed.size, (int)size) == (int)size || is_unreadable(error));
}

static bool unpack_part(const struct part_header *part, const char *bytes, struct buffer *out,
                        struct error *error) {
  enum { MOST_GROWTH = 1 << 15 }; /* that zstd can reach */
  if (!(part->flags & (PACKED_LZ4 | PACKED_ZSTD)) || part->packed_size > part->size ||
      part->packed_size > INT_MAX || part->unpacked_size > INT_MAX ||
      part->unpacked_size / MOST_GROWTH > part->packed_size)
    return is_unreadable(error);
  char *unpacked = malloc(part->unpacked_size + 1);
  if (!unpacked) return failure(error, "out of memory");
  struct span packed = {bytes, part->packed_size};
  bool is_whole =
      (part->flags & PACKED_ZSTD ? unpack_zstd : unpack_lz4)(packed, unpacked, part->unpacked_size, error);
  if (is_whole) buffer_add(out, unpacked, part->unpacked_size);
  free(unpacked);
  return is_whole && (!out->failed || failure(error, "out of memory"));
}

static bool unpack_parts(struct span rest, struct buffer *out, struct error *error) {
  for (struct part_header part; rest.size >= sizeof part;
       rest = span_after(rest, part.header_size + part.size)) {
    memcpy(&part, rest.bytes, sizeof part);
    if (part.header_size < sizeof part || part.header_size > rest.size ||
        part.size > rest.size - part.header_size)
      return is_unreadable(error);
    if (part.packed_size && !unpack_part(&part, rest.bytes + part.header_size, out, error)) return false;
  }
  return true;
}

bool fatbin_unpack(struct span bytes, struct buffer *out, struct error *error) {
  static const char start[] = FATBIN_MAGIC "\1\0\x10\0"; /* with the version, and the header's size */
  struct fatbin_header header;
  for (const char *at; bytes.size && (at = memmem(bytes.bytes, bytes.size, start, sizeof start - 1));) {
    bytes = span_between(at, span_end(bytes));
    if (bytes.size < sizeof header) break;
    memcpy(&header, at, sizeof header);
    bytes = span_after(bytes, sizeof header);
    if (header.size > bytes.size) continue; /* other data that starts alike */
    if (!unpack_parts((struct span){bytes.bytes, header.size}, out, error)) return false;
    bytes = span_after(bytes, header.size);
  }
  return true;
}
