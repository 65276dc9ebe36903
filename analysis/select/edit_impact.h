/* Which runs of the old code an edit can change. */
#pragma once

#include "common/text/lines.h"
#include "model/coverage.h"

/* Lines `first` to `first + removed - 1` give way to `added`. With none removed, it goes before `first`. */
struct line_edit {
  uint32_t first, removed;
  struct span added; /* whole lines */
};

struct impact {
  /* A test that ran none of these cannot notice the edit. The caller frees the list. */
  LIST(const struct item *) items;
  const char *widened; /* why they are more than the edit's own statements, or NULL */
  bool unbounded;      /* any test may notice, whatever `items` holds */
};

/* `code` is the file's text with its comments and literals blanked. */
struct impact edit_impact(struct items items, const struct lines *code, const struct line_edit *edit);
