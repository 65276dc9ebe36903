#include "collector/base/index.h"

#include "collector/base/lock.h"

static uint64_t map_key(const struct index *index __attribute__((unused)), struct key key) {
  assert(index->has_own_lock || main_lock_is_held());
  return key.second ? hash_bytes(&key, sizeof key) : key.first;
}

void *index_find(const struct index *index, struct key key) {
  return (void *)map_get(&index->members, map_key(index, key));
}

void *index_create(struct index *index, struct key key, size_t size) {
  struct member *member = calloc(1, size);
  if (!member || !map_set(&index->members, map_key(index, key), (intptr_t)member)) {
    free(member);
    return NULL;
  }
  *member = (struct member){key, index->newest, NULL};
  *(index->newest ? &index->newest->newer : &index->oldest) = member;
  index->count++;
  return index->newest = member;
}

void *index_obtain(struct index *index, struct key key, size_t size) {
  void *found = index_find(index, key);
  return found ? found : index_create(index, key, size);
}

void index_destroy(struct index *index, void *member) {
  const struct member *gone = member;
  if (index_find(index, gone->key) == gone) map_remove(&index->members, map_key(index, gone->key));
  *(gone->older ? &gone->older->newer : &index->oldest) = gone->newer;
  *(gone->newer ? &gone->newer->older : &index->newest) = gone->older;
  index->count--;
  free(member);
}

void *index_oldest(const struct index *index) {
  assert(index->has_own_lock || main_lock_is_held());
  return index->oldest;
}

void *index_next(const void *member) {
  return member ? ((const struct member *)member)->newer : NULL;
}
