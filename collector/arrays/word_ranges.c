#include "collector/arrays/word_ranges.h"

#include <stdlib.h>
#include <string.h>

#include "collector/arrays/user_array_names.h"
#include "collector/base/output.h"
#include "common/hash.h"
#include "device/layout.h"

struct range_bits {
  bool has_unsaved;
  struct {
    uint32_t known, saved;
  } words[];
};

static struct {
  struct index ranges;
  range_list sorted; /* by first_word */
  uint32_t next_word;
  bool has_news;
} state;

static size_t count_words(enum range_kind kind, size_t size, const struct user_name *user) {
  if (kind == RANGE_USER) return words_for(probes_in(user->form, size));
  if (size < sizeof(struct cucov_link)) return 0;
  return (size - sizeof(struct cucov_link)) / sizeof(uint32_t) / (kind == RANGE_HAND ? 2 : 1);
}

const struct range *range_obtain(enum range_kind kind, const char *symbol, size_t size, struct array *array,
                                 const struct user_name *user) {
  size_t length = strlen(symbol), words = count_words(kind, size, user);
  struct key key = KEY(hash_bytes(symbol, length), size);
  struct range *range = index_find(&state.ranges, key);
  if (range || !words) return range;
  if (words > CUCOV_FENCE_WORD - state.next_word || (kind != RANGE_USER && words > CUCOV_MAX_WORDS)) {
    problem(
        PROBLEM_INCOMPLETE, "too-many-probes",
        "%s is not collected: a process has room for %d words of probes; narrow CUCOV_INCLUDE or CUCOV_ARRAY",
        symbol, CUCOV_FENCE_WORD);
    return NULL;
  }
  struct range_bits *bits = array ? calloc(1, sizeof *bits + words * sizeof *bits->words) : NULL;
  range = bits ? index_create(&state.ranges, key, sizeof *range + length + 1) : NULL;
  if (!range || !LIST_TRY_ADD(&state.sorted, range)) {
    if (range) index_destroy(&state.ranges, range);
    free(bits);
    problem_out_of_memory();
    return NULL;
  }
  *range = (struct range){range->member, kind, state.next_word, words, size, user, array, bits};
  memcpy(range->symbol, symbol, length + 1);
  state.next_word += words;
  return range;
}

static int compare_word_with_range(const void *word, const void *item) {
  const struct range *range = *(const struct range *const *)item;
  uint32_t sought = *(const uint32_t *)word;
  return sought < range->first_word ? -1 : sought - range->first_word >= range->word_count;
}

static const struct range *range_of(uint32_t word) {
  assert(main_lock_is_held());
  if (word >= state.next_word) return NULL;
  return *(const struct range **)bsearch(&word, state.sorted.items, state.sorted.count,
                                         sizeof(struct range *), compare_word_with_range);
}

void range_note_found(const struct range *range, uint32_t word, uint32_t bits) {
  if (!(bits & ~range->bits->words[word].known)) return;
  range->bits->words[word].known |= bits;
  range->bits->has_unsaved = state.has_news = true;
}

bool ranges_note_logged(uint32_t word, uint32_t bits) {
  const struct range *range = range_of(word);
  if (!range) return false;
  range_note_found(range, word - range->first_word, bits);
  return true;
}

static void translate(const struct range *range, uint32_t word, uint32_t bits, shard_words *words) {
  uint32_t number;
  if (range->kind == RANGE_HAND && word == range->word_count - 1)
    problem(PROBLEM_NOTED, "probe-out-of-range",
            "CUCOV_HIT got a probe number out of range on the device, and set nothing; raise CUCOV_PROBES");
  else if (array_number(range->array, &number))
    words_add(words, number, word, bits);
  else
    problem(PROBLEM_INCOMPLETE, "no-notes",
            "the probes of %s ran, but no notes say what they mean; keep \"cucov\" in the collector's file "
            "name, and load device code from the object or module that \"cucov nvcc\" made",
            range->symbol);
}

void ranges_translate(uint32_t word, uint32_t bits, shard_words *words) {
  const struct range *range = range_of(word);
  if (range) translate(range, word - range->first_word, bits, words);
}

bool ranges_are_prompt(uint32_t word) {
  const struct range *range = range_of(word);
  return range && (range->kind == RANGE_HAND || range->array->is_eager);
}

static void take_unsaved(const struct range *range, shard_words *words) {
  for (uint32_t word = 0; word < range->word_count; word++) {
    uint32_t fresh = range->bits->words[word].known & ~range->bits->words[word].saved;
    if (fresh) translate(range, word, fresh, words);
    range->bits->words[word].saved |= fresh;
  }
  range->bits->has_unsaved = false;
}

void ranges_save(void) {
  if (!state.has_news) return;
  state.has_news = false;
  SCOPED_FREE shard_words words = {0};
  EACH_MEMBER(struct range, range, &state.ranges)
    if (range->bits->has_unsaved) take_unsaved(range, &words);
  if (words_tidy(&words)) shard_add_bits(output_shard(), SHARD_NO_TEST, words.items, words.count);
}
