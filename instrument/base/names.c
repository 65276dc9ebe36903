#include "instrument/base/names.h"

#include <stdlib.h>
#include <string.h>

#include "common/hash.h"
#include "common/must.h"

struct name_slot {
  const char *key;
  uint32_t length, number;
};

static struct name_slot *place_of(const struct names *names, const char *key, size_t length) {
  for (size_t i = hash_bytes(key, length);; i++) {
    struct name_slot *slot = &names->slots[i & (names->capacity - 1)];
    if (!slot->key || (slot->length == length && !memcmp(slot->key, key, length))) return slot;
  }
}

static void grow(struct names *names) {
  struct names larger = {.count = names->count, .capacity = names->capacity ? names->capacity * 4 : 64};
  larger.slots = must_calloc(larger.capacity, sizeof *larger.slots);
  for (size_t i = 0; i < names->capacity; i++) {
    struct name_slot slot = names->slots[i];
    if (slot.key) *place_of(&larger, slot.key, slot.length) = slot;
  }
  free(names->slots);
  *names = larger;
}

uint32_t *names_slot(struct names *names, const char *key, size_t length) {
  if (names->count * 2 >= names->capacity) grow(names);
  struct name_slot *slot = place_of(names, key, length);
  if (!slot->key) {
    *slot = (struct name_slot){key, (uint32_t)length, 0};
    names->count++;
  }
  return &slot->number;
}

uint32_t names_find(const struct names *names, const char *key, size_t length) {
  return names->capacity ? place_of(names, key, length)->number : 0;
}

void names_free(struct names *names) {
  free(names->slots);
  *names = (struct names){0};
}
