/* Which runs of the old code an edit can change. */
#pragma once

#include "common/lines.h"
#include "store/read/coverage.h"

/* Lines `first` to `first + removed - 1` give way to `added`. With none removed, it goes before `first`. */
struct edit {
  uint32_t first, removed;
  struct span added; /* whole lines */
};

struct reach {
  LIST(const struct item *)
  items;               /* a test that ran none of these cannot notice the edit; the caller frees it */
  const char *widened; /* why they are more than the edit's own statements, or NULL */
  bool unbounded;      /* any test may notice, whatever `items` holds */
};

/* `code` is the file's text after code_blank. */
struct reach reach_of(struct items items, const struct source *code, const struct edit *edit);
