#include "model/probes.h"

size_t probes_first_place(const struct probe_array *array, const struct probe_word *word) {
  return array->first_place + (size_t)(word - array->words.items) * 32;
}

/* Fills in all but the name. */
static bool describe(const struct probe_array *array, const struct probe_word *word, uint32_t bit,
                     struct probe *probe) {
  if (!(word->listed >> bit & 1)) return false;
  probe->number = word->number * 32 + bit;
  probe->place = probes_first_place(array, word) + bit;
  probe->result = word->set >> bit & 1 ? (struct result){.state = STATE_COVERED}
                                       : (struct result){array->cause ? STATE_UNMEASURED : STATE_MISSED,
                                                         .cause = array->cause};
  return true;
}

bool probes_next(const struct probe_array *array, struct probe *probe) {
  while (probe->next_bit < array->words.count * 32) {
    size_t bit = probe->next_bit++;
    if (!describe(array, &array->words.items[bit / 32], bit % 32, probe)) continue;
    probe->name = "";
    for (; probe->next_name < array->names.count; probe->next_name++) {
      const struct probe_name *name = &array->names.items[probe->next_name];
      if (name->probe > probe->number) break;
      if (name->probe == probe->number) probe->name = name->text;
    }
    return true;
  }
  return false;
}

/* For lists of structures that start with their number. */
static int by_number(const void *number, const void *numbered) {
  return ORDER(*(const uint32_t *)number, *(const uint32_t *)numbered);
}

#define FIND_NUMBERED(list, number)                                                                         \
  ((list).count ? bsearch(&(uint32_t){number}, (list).items, (list).count, sizeof *(list).items, by_number) \
                : NULL)

const struct probe_word *probes_word(const struct probe_array *array, uint32_t probe) {
  return FIND_NUMBERED(array->words, probe / 32);
}

bool probes_find(const struct probe_array *array, uint32_t number, struct probe *probe) {
  const struct probe_word *word = probes_word(array, number);
  const struct probe_name *name = FIND_NUMBERED(array->names, number);
  probe->name = name ? name->text : "";
  return word && describe(array, word, number % 32, probe);
}

struct tally probes_tally(const struct probe_array *array) {
  struct tally tally = {0};
  EACH(word, &array->words) {
    tally.covered += (uint64_t)__builtin_popcount(word->listed & word->set);
    *(array->cause ? &tally.unmeasured : &tally.missed) +=
        (uint64_t)__builtin_popcount(word->listed & ~word->set);
  }
  return tally;
}

uint64_t probes_measured(const struct coverage *coverage) {
  uint64_t count = 0;
  EACH(array, &coverage->arrays) count += tally_measured(probes_tally(array));
  return count;
}

bool probes_are_present(const struct probe_array *array) {
  EACH(word, &array->words)
    if (word->listed) return true;
  return false;
}
