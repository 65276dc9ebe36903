/* The parts of merging one run, and the translation of one database's ids to the other's. */
#pragma once

#include "store/db/observer.h"
#include "store/write/rollups.h"

/* Each map goes from an id in `from` to the id in `to`. */
struct merge {
  struct database *from, *to;
  int64_t from_run;
  const struct observer *observer;
  struct rollups rollups; /* into the run that it joins */
  struct map arrays, tests, kernels, gpus, vectors, items, processes;
  struct map own_processes; /* the values of `processes`, as keys */
};

/* In this order. */
void merge_identify_processes(struct merge *merge, struct map *replaced);
void merge_coverage(struct merge *merge);
void merge_launches(struct merge *merge, const struct map *replaced);

/* Gives `to_id`. */
int64_t merge_remember(struct merge *merge, struct map *map, int64_t from_id, int64_t to_id);

/* Takes a row that starts with array, word and bits. */
struct shard_word merge_word(struct merge *merge, sqlite3_stmt *row);
