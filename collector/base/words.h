/* Lists of `struct shard_word`, in which bits are handed to the shard. */
#pragma once

#include "common/list.h"
#include "store/shard/writer.h"

void words_add(shard_words *words, uint32_t array, uint32_t word, uint32_t bits);

enum probe_form { FORM_BITS, FORM_BYTES };

/* The number of probes in a program's own array of `size` bytes, and one word of them. */
size_t probes_in(enum probe_form form, size_t size);
uint32_t word_of(enum probe_form form, const unsigned char *bytes, size_t size, size_t word);

static inline size_t words_for(size_t probes) {
  return (probes + 31) / 32;
}
