/* Structs that are found by a key and kept in the order of their creation. Each starts with a `struct
 * member`, and the index owns it. An index starts as {0}. */
#pragma once

#include <string.h>

#include "common/hash.h"
#include "common/list.h"
#include "common/map.h"

struct key {
  uint64_t first, second;
};

struct member {
  struct key key;
  struct member *older, *newer;
};

struct index {
  struct map members; /* their addresses */
  struct member *oldest, *newest;
  size_t count;
  bool has_own_lock; /* else it needs the main one */
};

#define KEY(first, second) ((struct key){(uint64_t)(first), (uint64_t)(second)})

/* Only the current member may be destroyed meanwhile. */
#define EACH_MEMBER(type, name, index)                                                           \
  for (type *name = index_oldest(index), /* NOLINT(bugprone-macro-parentheses): a declaration */ \
           *name##_next = index_next(name);                                                      \
       (name); (name) = name##_next, name##_next = index_next(name))

void *index_find(const struct index *index, struct key key);

/* Adds a zeroed member of `size` bytes, which hides any with that key. NULL when memory runs out. */
void *index_create(struct index *index, struct key key, size_t size);

/* Finds the member, or creates it. */
void *index_obtain(struct index *index, struct key key, size_t size);

void index_destroy(struct index *index, void *member);

void *index_oldest(const struct index *index);
void *index_next(const void *member); /* NULL gives NULL */
