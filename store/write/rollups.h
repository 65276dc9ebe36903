/* Adding coverage to a run, inside a transaction, and keeping its roll-ups true. Shards, other databases and
 * `cucov add` all come in this way. Every step is a union, so taking the same thing twice changes nothing.
 *
 * It starts as {.database = ..., .run = ...}. Memory grows with the code that ran, not with the launches. */
#pragma once

#include "common/map.h"
#include "store/write/bit_sets.h"

struct rollups {
  struct database *database;
  int64_t run;
  LIST(struct known_word) words;
  LIST(struct word_site) sites;
  struct map word_index; /* array << 32 | word -> index in `words` + 1 */
  struct map credits;    /* test << 32 | index in `words` -> bits not yet stored */
  bool states_are_stale, has_new_units, has_new_doubts;
};

/* In place of a process: nothing ran the array, so any process that did hold it knows better. */
enum { NO_PROCESS = -1 };

struct run_array {
  int64_t array;
  int64_t cause;      /* 0 if it was measured */
  int64_t process;    /* that says so; 0 if none does */
  bool may_take_back; /* the process has not ended, and could still give a cause */
  int64_t listed_probes;
  const char *root;
  int64_t seen_ns;
};

/* An array must be added before any of its bits. */
void rollups_add_array(struct rollups *rollups, const struct run_array *array);

/* The first name stays, and another becomes a problem. NULL or "" only lists the probe. */
void rollups_name_probe(struct rollups *rollups, int64_t array, int64_t probe, const char *name);

/* Words have the database's ids in `array`. A `test` of 0 credits only the run. */
void rollups_add_bits(struct rollups *rollups, int64_t test, const bit_set *words);

/* The bits of a word that were added since the rollups began. */
uint32_t rollups_new_bits(const struct rollups *rollups, int64_t array, uint32_t word);

/* A row of the table `doubt`. These are a process's own, and so the one thing here that is no union. */
struct doubt {
  int64_t process, array, first_word, words, cause;
};

void rollups_drop_doubts(struct rollups *rollups, int64_t process);
void rollups_add_doubt(struct rollups *rollups, const struct doubt *doubt);

/* Sorts the words, and gives the id of their vector. It credits nobody. */
int64_t rollups_vector_id(struct rollups *rollups, bit_set *words);

/* Stores what is still in memory, and frees it. */
void rollups_end(struct rollups *rollups);
