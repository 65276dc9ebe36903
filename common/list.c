#include "common/list.h"

#include <string.h>

bool list_make_room(void *address_of_items, size_t count, size_t *capacity, size_t item_size) {
  if (count < *capacity) return true;
  void *items = NULL;
  memcpy(&items, address_of_items, sizeof items);
  size_t larger = *capacity ? *capacity * 2 : 8;
  if (!(items = reallocarray(items, larger, item_size))) return false;
  memcpy(address_of_items, &items, sizeof items);
  *capacity = larger;
  return true;
}

int list_by_text(const void *left, const void *right) {
  return strcmp(*(char *const *)left, *(char *const *)right);
}
