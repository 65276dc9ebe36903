#include "collector/code/kernel_names.h"

#include <string.h>

#include "collector/base/output.h"
#include "common/hash.h"

static struct index names, plain_names;

static struct key key_of(const char *text) {
  return KEY(hash_bytes(text, strlen(text)), 0);
}

struct kernel_name *kernel_name_find(const char *text) {
  return index_find(&names, key_of(text));
}

struct kernel_name *kernel_name_obtain(const char *text) {
  struct kernel_name *name = kernel_name_find(text);
  size_t size = strlen(text) + 1;
  if (!name && (name = index_create(&names, key_of(text), sizeof *name + size)))
    memcpy(name->text, text, size);
  return name;
}

uint32_t kernel_name_number(struct kernel_name *name) {
  if (name->generation != output_generation()) name->number = shard_add_name(output_shard(), name->text);
  name->generation = output_generation();
  return name->number;
}

void kernel_name_note_plain(const char *text) {
  index_obtain(&plain_names, key_of(text), sizeof(struct member));
}

bool kernel_name_is_plain(const char *text) {
  return index_find(&plain_names, key_of(text)) != NULL;
}
