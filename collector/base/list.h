/* A `struct buffer` used as a growing array of one type. */
#pragma once

#include "common/buffer.h"

#define ITEM_COUNT(type, list) ((list)->size / sizeof(type))
#define ITEMS(type, list) ((type *)(void *)(list)->data)

/* The list must not grow meanwhile. */
#define EACH_ITEM(type, name, list)                                                            \
  for (type *name = ITEMS(type, list); /* NOLINT(bugprone-macro-parentheses): a declaration */ \
       (name) && (char *)(name) < (list)->data + (list)->size; (name)++)

/* False when memory runs out, after which the list can still be added to. */
static inline bool list_add(struct buffer *list, const void *item, size_t size) {
  buffer_add(list, item, size);
  bool added = !list->failed;
  list->failed = false;
  return added;
}

static inline void list_swap(struct buffer *one, struct buffer *other) {
  struct buffer kept = *one;
  *one = *other;
  *other = kept;
}
