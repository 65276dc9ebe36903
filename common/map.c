#include "common/map.h"

#include <stdbool.h>
#include <stdlib.h>

static struct map_entry *place_of(const struct map *map, uint64_t key) {
  size_t mask = map->capacity - 1;
  size_t index = (size_t)((key ^ key >> 29) * 0x9E3779B97F4A7C15U >> 32) & mask;
  while (map->entries[index].value && map->entries[index].key != key) index = (index + 1) & mask;
  return &map->entries[index];
}

static bool grow(struct map *map) {
  struct map larger = {.count = map->count, .capacity = map->capacity ? map->capacity * 2 : 64};
  larger.entries = calloc(larger.capacity, sizeof *larger.entries);
  if (!larger.entries) return false;
  for (size_t i = 0; i < map->capacity; i++)
    if (map->entries[i].value) *place_of(&larger, map->entries[i].key) = map->entries[i];
  free(map->entries);
  *map = larger;
  return true;
}

int64_t map_get(const struct map *map, uint64_t key) {
  return map->count ? place_of(map, key)->value : 0;
}

struct map *map_set(struct map *map, uint64_t key, int64_t value) {
  if (!value) return map;
  if (map->count * 2 >= map->capacity && !map_get(map, key) && !grow(map)) return NULL;
  struct map_entry *entry = place_of(map, key);
  map->count += !entry->value;
  *entry = (struct map_entry){key, value};
  return map;
}

void map_free(struct map *map) {
  free(map->entries);
  *map = (struct map){0};
}

void map_remove(struct map *map, uint64_t key) {
  struct map_entry *entry = map->count ? place_of(map, key) : NULL;
  if (!entry || !entry->value) return;
  entry->value = 0;
  map->count--;
  /* Those that were pushed past it must stay reachable. */
  size_t mask = map->capacity - 1;
  for (size_t i = (size_t)(entry - map->entries) + 1; map->entries[i & mask].value; i++) {
    struct map_entry moved = map->entries[i & mask];
    map->entries[i & mask].value = 0;
    *place_of(map, moved.key) = moved;
  }
}
