#include "collector/base/words.h"

#include "collector/base/output.h"

void words_add(shard_words *words, uint32_t array, uint32_t word, uint32_t bits) {
  if (bits && !LIST_TRY_ADD(words, (struct shard_word){array, word, bits})) problem_out_of_memory();
}

size_t probes_in(enum probe_form form, size_t size) {
  return form == FORM_BITS ? size * 8 : size;
}

/* The program may be writing meanwhile, with plain stores. */
__attribute__((no_sanitize("thread"))) uint32_t word_of(enum probe_form form, const unsigned char *bytes,
                                                        size_t size, size_t word) {
  size_t width = form == FORM_BITS ? 4 : 32;
  uint32_t bits = 0;
  for (size_t i = 0; i < width && word * width + i < size; i++) {
    uint32_t byte = ((const volatile unsigned char *)bytes)[word * width + i];
    bits |= form == FORM_BITS ? byte << 8 * i : (uint32_t)(byte != 0) << i;
  }
  return bits;
}
