#include "analysis/diff/kernels.h"

#include <string.h>

#include "common/binary/demangle.h"
#include "common/hash.h"
#include "common/map.h"
#include "common/scoped.h"
#include "model/totals.h"

static uint64_t key_of(const char *path, const char *name) {
  return hash_kernel_name(hash_bytes(path, strlen(path) + 1), name);
}

static const char *path_of(const struct coverage *coverage, const struct compiled_kernel *kernel) {
  return coverage->files.items[kernel->file].path;
}

/* Of several that go by one name in a file, as under an #if, the best stands for all. */
static void index_kernel(struct map *index, const char *path, const struct compiled_kernel *kernel) {
  uint64_t key = key_of(path, kernel->name);
  const struct compiled_kernel *known = (const struct compiled_kernel *)(intptr_t)map_get(index, key);
  if (!known || kernel->result.state < known->result.state) must(map_set(index, key, (intptr_t)kernel));
}

static const char *new_path_of(const struct diff *diff, const struct compiled_kernel *old) {
  const char *path = path_of(diff->base, old);
  EACH(rename, &diff->renames)
    if (!strcmp(rename->from, path)) return rename->to;
  return path;
}

static const struct item *item_of(struct diff *diff, const struct coverage *coverage,
                                  const struct compiled_kernel *kernel) {
  struct item *item = allocations_keep(&diff->owned, must_calloc(1, sizeof *item));
  uint32_t index = (uint32_t)(kernel - coverage->kernels.items);
  *item = (struct item){ITEM_KERNEL, kernel->line, kernel->line, .number = index, .text = kernel->name};
  return item;
}

const struct compiled_kernel *diff_base_kernel(const struct diff *diff, const struct change *change) {
  return &diff->base->kernels.items[change->base_item->number];
}

void diff_kernels(struct diff *diff) {
  SCOPED(map_free) struct map before = {0}, after = {0};
  EACH(old, &diff->base->kernels) index_kernel(&before, new_path_of(diff, old), old);
  EACH(kernel, &diff->new->kernels) index_kernel(&after, path_of(diff->new, kernel), kernel);
  EACH(old, &diff->base->kernels) {
    const char *path = new_path_of(diff, old);
    uint64_t key = key_of(path, old->name);
    if (map_get(&before, key) != (intptr_t)old) continue;
    const struct compiled_kernel *now = (const struct compiled_kernel *)(intptr_t)map_get(&after, key);
    bool was_launched = old->result.state == STATE_COVERED;
    if (!now && was_launched && diff->new->rules >= diff->base->rules &&coverage_file(diff->new, path))
      LIST_ADD(&diff->gone_kernels, old->name);
    if (!now || was_launched == (now->result.state == STATE_COVERED)) continue;
    LIST_ADD(&diff->changes, (struct change){change_to(now->result), SIDE_DEVICE, path, now->line,
                                             item_of(diff, diff->new, now), path_of(diff->base, old),
                                             item_of(diff, diff->base, old), .cause = now->result.cause});
  }
}
