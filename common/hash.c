#include "common/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_bytes(const void *bytes, size_t size) {
  return hash_more(0, bytes, size);
}

uint64_t hash_more(uint64_t earlier, const void *bytes, size_t size) {
  return XXH3_64bits_withSeed(bytes ? bytes : "", bytes ? size : 0, earlier);
}
