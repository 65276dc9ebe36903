#define HASH_FUNCTION(key, size, hash) ((hash) = (unsigned)hash_bytes(key, size))

#include "collector/base/index.h"

#include <stdlib.h>

#include "common/hash.h"

void *index_find(const struct index *index, struct key key) {
  struct member *found;
  HASH_FIND(hh, index->members, &key, sizeof key, found);
  return found;
}

void *index_create(struct index *index, struct key key, size_t size) {
  struct member *member = calloc(1, size);
  if (!member) return NULL;
  member->key = key;
  HASH_ADD(hh, index->members, key, sizeof key, member);
  if (member->hh.tbl) return member;
  free(member);
  return NULL;
}

void *index_obtain(struct index *index, struct key key, size_t size) {
  void *found = index_find(index, key);
  return found ? found : index_create(index, key, size);
}

void index_destroy(struct index *index, void *member) {
  HASH_DELETE(hh, index->members, (struct member *)member);
  free(member);
}

void index_clear(struct index *index) {
  struct member *member = index->members;
  HASH_CLEAR(hh, index->members);
  for (struct member *next; member; member = next) {
    next = member->hh.next;
    free(member);
  }
}

void *index_oldest(const struct index *index) {
  return index->members;
}

void *index_next(const void *member) {
  return member ? ((const struct member *)member)->hh.next : NULL;
}

size_t index_count(const struct index *index) {
  return HASH_COUNT(index->members);
}
