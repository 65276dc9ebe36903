/* A hash table that remembers the order of insertion. A member's struct starts with a `struct member`, and
 * its owner allocates and frees it. An index starts as {0}. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

struct key {
  uint64_t first, second;
};

struct member {
  struct key key;
  UT_hash_handle hh;
};

struct index {
  struct member *members;
};

#define KEY(first, second) ((struct key){(uint64_t)(first), (uint64_t)(second)})

#define EACH_MEMBER(type, name, index)                                                           \
  for (type *name = index_oldest(index), /* NOLINT(bugprone-macro-parentheses): a declaration */ \
           *name##_next = index_next(name);                                                      \
       (name); (name) = name##_next, name##_next = index_next(name))

void *index_find(const struct index *index, struct key key);

/* Adds a zeroed member of `size` bytes, or gives NULL when memory runs out. */
void *index_create(struct index *index, struct key key, size_t size);

/* Finds the member, or creates it. */
void *index_obtain(struct index *index, struct key key, size_t size);

/* Removes the member and frees it. Inside EACH_MEMBER, only the current one may go. */
void index_destroy(struct index *index, void *member);
void index_clear(struct index *index);

void *index_oldest(const struct index *index);
void *index_next(const void *member); /* NULL gives NULL */
size_t index_count(const struct index *index);
