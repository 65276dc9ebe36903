#include "collector/code/kernel_names.h"

#include <string.h>

#include "collector/base/output.h"

static struct {
  struct index names;
  struct map plain_names; /* their hashes */
} state;

struct kernel_name *kernel_name_find(const char *text) {
  return index_find(&state.names, KEY(hash_text(text), 0));
}

struct kernel_name *kernel_name_obtain(const char *text) {
  struct kernel_name *name = kernel_name_find(text);
  size_t size = strlen(text) + 1;
  if (!name && (name = index_create(&state.names, KEY(hash_text(text), 0), sizeof *name + size)))
    memcpy(name->text, text, size);
  if (name && output_shard()) kernel_name_number(name);
  return name;
}

uint32_t kernel_name_number(struct kernel_name *name) {
  if (name->generation != output_generation()) name->number = shard_add_name(output_shard(), name->text);
  name->generation = output_generation();
  return name->number;
}

void kernel_name_note_plain(const char *text) {
  map_set(&state.plain_names, hash_text(text), true);
}

bool kernel_name_is_plain(const char *text) {
  return map_get(&state.plain_names, hash_text(text));
}
