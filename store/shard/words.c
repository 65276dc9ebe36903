#include "store/shard/words.h"

static int by_array_and_word(const void *left, const void *right) {
  const struct shard_word *a = left, *b = right;
  return a->array != b->array ? ORDER(a->array, b->array) : ORDER(a->word, b->word);
}

size_t words_tidy(shard_words *words) {
  size_t kept = 0;
  LIST_SORT(words, by_array_and_word);
  EACH(word, words) {
    if (kept && !by_array_and_word(&words->items[kept - 1], word))
      words->items[kept - 1].bits |= word->bits;
    else if (word->bits)
      words->items[kept++] = *word;
  }
  return words->count = kept;
}
