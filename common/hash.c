#include "common/hash.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_bytes(const void *bytes, size_t size) {
  return hash_more(0, bytes, size);
}

uint64_t hash_text(const char *text) {
  return hash_more_text(0, text);
}

uint64_t hash_span(struct span text) {
  return hash_bytes(text.bytes, text.size);
}

uint64_t hash_more(uint64_t earlier, const void *bytes, size_t size) {
  return XXH3_64bits_withSeed(bytes ? bytes : "", bytes ? size : 0, earlier);
}

uint64_t hash_more_text(uint64_t earlier, const char *text) {
  return hash_more(earlier, text, strlen(text));
}
