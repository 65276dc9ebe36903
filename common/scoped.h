/* Variables that are released when their block ends. Each needs an initial value:
 *   SCOPED(buffer_free) struct buffer text = {0};
 *   SCOPED_FREE char *name = must_strdup(path); */
#pragma once

#include <stdlib.h>
#include <string.h>

#define SCOPED(release) __attribute__((cleanup(release)))
#define SCOPED_FREE SCOPED(free_pointer_at)

static inline void free_pointer_at(void *address) {
  void *pointer;
  memcpy(&pointer, address, sizeof pointer);
  free(pointer);
}
