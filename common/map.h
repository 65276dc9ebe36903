/* A hash table from numbers to numbers, in one block of memory. It starts as {0}. For a text, the key is its
 * hash_bytes, as it is in the database. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct map_entry {
  uint64_t key;
  int64_t value; /* 0 marks a free entry */
};

struct map {
  struct map_entry *entries;
  size_t count, capacity;
};

/* 0 if the key is absent. */
int64_t map_get(const struct map *map, uint64_t key);

/* Gives the map, or NULL if memory ran out. A `value` of 0 is ignored. Changing a value moves no entry. */
struct map *map_set(struct map *map, uint64_t key, int64_t value);

void map_remove(struct map *map, uint64_t key);

/* Also makes it ready for use again. */
void map_free(struct map *map);
