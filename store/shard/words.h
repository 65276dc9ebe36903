/* The bits of coverage arrays, as lists of words. */
#pragma once

#include <stdint.h>

#include "common/list.h"

/* A non-zero word of a coverage array. */
struct shard_word {
  uint32_t array, word, bits;
};
typedef LIST(struct shard_word) shard_words;

/* Sorts by array, then word, and joins repeats, as a shard demands. Returns the count. */
size_t words_tidy(shard_words *words);
