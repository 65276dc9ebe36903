/* Ring entries number the words of all device arrays in one space, where each symbol has a range. Copies of a
 * symbol in other modules and contexts share its range: no launch can reach two of them.
 *
 * A range also remembers every bit seen in it, so the run's coverage stays exact whatever becomes of the
 * launches. */
#pragma once

#include "collector/arrays/arrays.h"
#include "collector/base/words.h"

enum range_kind { RANGE_UNIT, RANGE_HAND, RANGE_USER };

/* What the pointers of a range lead to needs the lock. The rest never changes. */
struct range {
  struct member member;
  enum range_kind kind;
  uint32_t first_word, word_count;
  size_t size;                  /* of the symbol */
  const struct user_name *user; /* for RANGE_USER */
  struct array *array;
  struct range_bits *bits;
  char symbol[];
};

typedef LIST(const struct range *) range_list;

/* NULL, with a problem recorded, if the array cannot be collected. */
const struct range *range_obtain(enum range_kind kind, const char *symbol, size_t size, struct array *array,
                                 const struct user_name *user);

/* Notes an entry of the ring. False if it is of no range. */
bool ranges_note_logged(uint32_t word, uint32_t bits);

/* Notes one word of the array itself. */
void range_note_found(const struct range *range, uint32_t word, uint32_t bits);

/* Adds an entry's bits to the words. */
void ranges_translate(uint32_t word, uint32_t bits, shard_words *words);

/* Whether a word's probes are published at once, and so show how far a kernel that hangs has got. */
bool ranges_are_prompt(uint32_t word);

/* Credits the run with the bits that are new since the last call. */
void ranges_save(void);
