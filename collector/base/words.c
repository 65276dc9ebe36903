#include "collector/base/words.h"

#include <stdlib.h>

#include "collector/base/list.h"
#include "collector/base/output.h"

void words_add(struct buffer *words, uint32_t array, uint32_t word, uint32_t bits) {
  if (bits && !list_add(words, &(struct shard_word){array, word, bits}, sizeof(struct shard_word)))
    problem_out_of_memory();
}

static int compare_words(const void *left, const void *right) {
  const struct shard_word *a = left, *b = right;
  if (a->array != b->array) return a->array < b->array ? -1 : 1;
  return (a->word > b->word) - (a->word < b->word);
}

size_t words_tidy(struct buffer *words) {
  struct shard_word *items = ITEMS(struct shard_word, words);
  size_t count = ITEM_COUNT(struct shard_word, words), kept = 0;
  if (count > 1) qsort(items, count, sizeof *items, compare_words);
  for (size_t i = 0; i < count; i++) {
    if (kept && !compare_words(&items[kept - 1], &items[i]))
      items[kept - 1].bits |= items[i].bits;
    else
      items[kept++] = items[i];
  }
  words->size = kept * sizeof *items;
  return kept;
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
