#include "model/coverage.h"

void *allocations_keep(allocations *owned, void *allocated) {
  LIST_ADD(owned, allocated);
  return allocated;
}

const char *allocations_keep_text(allocations *owned, const char *text) {
  return *text ? allocations_keep(owned, must_strdup(text)) : "";
}

void allocations_free(allocations *owned) {
  for (size_t i = 0; i < owned->count; i++) free(owned->items[i]);
  free(owned->items);
  *owned = (allocations){0};
}

void coverage_free(struct coverage *coverage) {
  free(coverage->run.labels.items);
  free(coverage->items.items);
  free(coverage->files.items);
  EACH(array, &coverage->arrays) {
    free(array->words.items);
    free(array->names.items);
  }
  free(coverage->arrays.items);
  EACH(kernel, &coverage->kernels) {
    free(kernel->missed_lines.items);
    free(kernel->tests.items);
  }
  free(coverage->kernels.items);
  free(coverage->plain_units.items);
  free(coverage->build_excludes.items);
  free(coverage->unseen_files.items);
  free(coverage->plain_kernels.items);
  free(coverage->problems.items);
  free(coverage->place_of_item);
  allocations_free(&coverage->owned);
  *coverage = (struct coverage){0};
}
