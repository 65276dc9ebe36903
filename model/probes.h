/* Reading the probes of an array. */
#pragma once

#include "model/totals.h"

struct probe {
  uint32_t number;
  const char *name; /* or "" */
  struct result result;
  size_t place;
  size_t next_bit, next_name; /* of the walk */
};

/* The listed ones, by number. */
#define EACH_PROBE(each, array) \
  for (struct probe each = {0}; probes_next(array, &(each));) /* NOLINT(bugprone-macro-parentheses) */
bool probes_next(const struct probe_array *array, struct probe *probe);

/* Of the word that holds the probe, or NULL. */
const struct probe_word *probes_word(const struct probe_array *array, uint32_t probe);
size_t probes_first_place(const struct probe_array *array, const struct probe_word *word);

/* False if it is not listed. */
bool probes_find(const struct probe_array *array, uint32_t number, struct probe *probe);

struct tally probes_tally(const struct probe_array *array);

/* Of all arrays. */
uint64_t probes_measured(const struct coverage *coverage);

/* Whether narrowing has left any. */
bool probes_are_present(const struct probe_array *array);
